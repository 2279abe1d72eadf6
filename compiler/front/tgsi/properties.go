package tgsi

import (
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

type properties struct {
	ir.Execution
	broadcasts     bool // the first colour goes to every render target
	lowerLeft      bool
	integerCenters bool
}

// Gallium's primitives, which properties give by name or by number.
var (
	primitiveNames = []string{
		"POINTS", "LINES", "LINE_LOOP", "LINE_STRIP", "TRIANGLES", "TRIANGLE_STRIP", "TRIANGLE_FAN", "QUADS",
		"QUAD_STRIP", "POLYGON", "LINES_ADJACENCY", "LINE_STRIP_ADJACENCY", "TRIANGLES_ADJACENCY",
	}
	primitives = [...]ir.Primitive{
		0: ir.Points, 1: ir.Lines, 3: ir.LineStrip, 4: ir.Triangles, 5: ir.TriangleStrip, 7: ir.Quads,
		10: ir.LinesAdjacency, 12: ir.TrianglesAdjacency,
	}
)

// property reads a property. Those that only advise a driver are ignored.
func (p *parser) property() {
	switch name := p.word(); name {
	case "GS_INPUT_PRIMITIVE":
		p.InputPrimitive = p.primitive()
	case "GS_OUTPUT_PRIMITIVE":
		p.OutputPrimitive = p.primitive()
	case "TES_PRIM_MODE":
		if p.InputPrimitive = p.primitive(); p.InputPrimitive == ir.Lines {
			p.InputPrimitive = ir.Isolines
		}
	case "GS_MAX_OUTPUT_VERTICES", "TCS_VERTICES_OUT":
		p.OutputVertices = uint16(p.number())
	case "GS_INVOCATIONS":
		p.Invocations = uint8(p.atMost(32))
	case "TES_SPACING":
		p.Spacing = [...]ir.Spacing{ir.FractionalOdd, ir.FractionalEven, ir.EqualSpacing}[p.atMost(2)]
	case "TES_VERTEX_ORDER_CW":
		p.Clockwise = p.number() != 0
	case "TES_POINT_MODE":
		p.PointMode = p.number() != 0
	case "NUM_CLIPDIST_ENABLED":
		p.ClipDistances = uint8(p.atMost(maxDistances))
	case "NUM_CULLDIST_ENABLED":
		p.CullDistances = uint8(p.atMost(maxDistances))
	case "FS_EARLY_DEPTH_STENCIL":
		p.EarlyTests = p.number() != 0
	case "FS_COLOR0_WRITES_ALL_CBUFS":
		p.broadcasts = p.number() != 0
	case "FS_COORD_ORIGIN":
		p.lowerLeft = p.word() == "LOWER_LEFT"
	case "FS_COORD_PIXEL_CENTER":
		p.integerCenters = p.word() == "INTEGER"
	case "CS_FIXED_BLOCK_WIDTH":
		p.WorkgroupSize[0] = uint16(p.number())
	case "CS_FIXED_BLOCK_HEIGHT":
		p.WorkgroupSize[1] = uint16(p.number())
	case "CS_FIXED_BLOCK_DEPTH":
		p.WorkgroupSize[2] = uint16(p.number())
	default:
		p.word()
	}
}

const maxDistances = 8

func (p *parser) atMost(limit int) int {
	n := p.number()
	if n > limit {
		p.failf("expected a number of at most %d", limit)
	}
	return n
}

func (p *parser) primitive() ir.Primitive {
	if isDigit(p.peek()) {
		return primitives[p.atMost(len(primitives)-1)]
	}
	return primitives[p.oneOf("a primitive", primitiveNames)]
}

var dims = map[string]ir.Dim{"1D": ir.Dim1D, "2D": ir.Dim2D, "3D": ir.Dim3D, "CUBE": ir.DimCube, "RECT": ir.DimRect, "BUFFER": ir.DimBuffer}

// describeImage applies a word that gives the target, the format or the result type of a texture
// or an image, and reports whether it is a target. Other words qualify accesses, and are ignored.
func describeImage(image *ir.ImageType, word string) (isTarget bool) {
	if format, ok := strings.CutPrefix(word, "PIPE_FORMAT_"); ok {
		image.Format = imageFormat(format)
		word = format[strings.LastIndexByte(format, '_')+1:]
	}
	switch word {
	case "SINT":
		image.Texel = ir.TexelInt
	case "UINT":
		image.Texel = ir.TexelUint
	}
	word, shadow := strings.CutPrefix(word, "SHADOW")
	word, multisampled := strings.CutSuffix(word, "_MSAA")
	word, arrayed := strings.CutSuffix(word, "ARRAY")
	dim, ok := dims[strings.TrimSuffix(word, "_")]
	if ok {
		image.Dim, image.Shadow, image.Multisampled, image.Arrayed = dim, shadow, multisampled, arrayed
	}
	return ok
}

var encodings = map[string]ir.Encoding{
	"UNORM": ir.EncodingUnorm, "SNORM": ir.EncodingSnorm, "UINT": ir.EncodingUint, "SINT": ir.EncodingSint, "FLOAT": ir.EncodingFloat,
}

// imageFormat reads a name such as R16G16_FLOAT.
func imageFormat(name string) ir.ImageFormat {
	switch name {
	case "R10G10B10A2_UNORM":
		return ir.FormatRGB10A2
	case "R10G10B10A2_UINT":
		return ir.FormatRGB10A2Uint
	case "R11G11B10_FLOAT":
		return ir.FormatR11G11B10
	}
	layout, encoding, _ := strings.Cut(name, "_")
	sizes := strings.FieldsFunc(layout, func(c rune) bool { return c >= 'A' })
	if len(sizes) == 0 || len(sizes) > 4 || encodings[encoding] == 0 {
		return ir.FormatUndeclared
	}
	size, _ := strconv.Atoi(sizes[0])
	return ir.FormatOf(len(sizes), max(size, 8), encodings[encoding])
}
