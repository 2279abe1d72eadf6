package script

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A texture is an OpenGL texture object.
type texture struct {
	*gpu.Texture
	sampler             gpu.Sampler
	baseLevel, maxLevel int
}

// A textureBinding is a place for a texture. Each unit has one for each target.
type textureBinding struct {
	unit    int
	dim     ir.Dim
	arrayed bool
}

var targets = map[string]gpu.Shape{
	"1D": {Dim: ir.Dim1D}, "2D": {Dim: ir.Dim2D}, "3D": {Dim: ir.Dim3D}, "Cube": {Dim: ir.DimCube}, "Rect": {Dim: ir.DimRect},
	"1DArray": {Dim: ir.Dim1D, Arrayed: true}, "2DArray": {Dim: ir.Dim2D, Arrayed: true}, "CubeArray": {Dim: ir.DimCube, Arrayed: true},
}

// wheel is red, green, blue and white.
var wheel = [4]gpu.Vec4{
	gpu.Floats([4]float32{1, 0, 0, 1}), gpu.Floats([4]float32{0, 1, 0, 1}), gpu.Floats([4]float32{0, 0, 1, 1}), gpu.Floats(white),
}

// resource returns the levels in use, with the sampler. An unbound texture is nil.
func (t *texture) resource() gpu.Resource {
	if t == nil {
		return gpu.Resource{}
	}
	view := *t.Texture
	end := min(t.maxLevel+1, len(view.Mips))
	view.Mips = view.Mips[min(t.baseLevel, end):end]
	return gpu.Resource{Texture: &view, Sampler: &t.sampler}
}

// extent reads a size for each coordinate of a shape, with the layers as the depth.
func (a *args) extent(shape gpu.Shape) [3]int {
	size, axes := [3]int{1, 1, 1}, shape.Dim.Coords()
	if shape.Dim == ir.DimCube {
		axes, size[2] = 2, 6
	}
	for i := range axes {
		size[i] = a.size(maxTextureSize)
	}
	if shape.Arrayed {
		size[2] = a.size(maxTextureSize)
	}
	if size[0]*size[1]*size[2] > maxTexels {
		a.failf("a texture holds up to %d texels", maxTexels)
		return [3]int{1, 1, 1}
	}
	return size
}

var formatName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^GL_(RGBA|RGB|RG|R)(8|16|32|)(|_SNORM|UI|I|F)$`)
})

func (a *args) format() gpu.Format {
	name := a.word()
	irregular := map[string]gpu.Format{
		"GL_COMPRESSED_RGBA": gpu.RGBA8, // an implementation may decline to compress
		"GL_RGB10_A2":        ir.FormatRGB10A2, "GL_RGB10_A2UI": ir.FormatRGB10A2Uint, "GL_R11F_G11F_B10F": ir.FormatR11G11B10,
	}
	if f, ok := irregular[name]; ok {
		return f
	}
	parts := formatName().FindStringSubmatch(name)
	if parts == nil {
		a.failf("unknown format %q", name)
		return gpu.RGBA8
	}
	bits, _ := strconv.Atoi(parts[2])
	encodings := map[string]ir.Encoding{
		"": ir.EncodingUnorm, "_SNORM": ir.EncodingSnorm, "UI": ir.EncodingUint, "I": ir.EncodingSint, "F": ir.EncodingFloat,
	}
	return ir.FormatOf(len(parts[1]), max(bits, 8), encodings[parts[3]])
}

// newTexture binds a texture that reads its nearest texel and is clamped to its edge, and makes its unit the active one.
func (r *Runner) newTexture(unit int, shape gpu.Shape, format gpu.Format, size [3]int, levels int) *texture {
	t := &texture{Texture: gpu.NewTexture(shape, format, size[0], size[1], size[2], levels), maxLevel: math.MaxInt16}
	t.sampler = gpu.Sampler{Wrap: [3]gpu.Wrap{gpu.ClampToEdge, gpu.ClampToEdge, gpu.ClampToEdge}, Compare: gpu.LessEqual}
	r.textures[textureBinding{unit, shape.Dim, shape.Arrayed}], r.newest[unit], r.activeUnit = t, t, unit
	return t
}

func (a *args) unit() int { return a.below(maxBindings) }

func (r *Runner) rgbwTexture(a *args) {
	unit, size, format := a.unit(), a.extent(targets["2D"]), gpu.RGBA8
	if a.more() {
		format = a.format()
	}
	r.newTexture(unit, targets["2D"], format, size, 1).Fill(0, func(x, y, _ int) gpu.Vec4 {
		quadrant := 0
		if x >= size[0]/2 {
			quadrant++
		}
		if y >= size[1]/2 {
			quadrant += 2
		}
		return wheel[quadrant]
	})
}

func (r *Runner) rgbwTexture1D(a *args) {
	r.newTexture(a.unit(), targets["1D"], gpu.RGBA8, [3]int{4, 1, 1}, 1).Fill(0, func(x, _, _ int) gpu.Vec4 { return wheel[x] })
}

func (r *Runner) rgbwTexture3D(a *args) {
	back := [4][4]float32{{1, 1, 0, 1}, {1, 0, 1, 1}, {0, 1, 1, 1}, black}
	r.newTexture(a.unit(), targets["3D"], gpu.RGBA8, [3]int{2, 2, 2}, 1).Fill(0, func(x, y, z int) gpu.Vec4 {
		return [2]gpu.Vec4{wheel[2*y+x], gpu.Floats(back[2*y+x])}[z]
	})
}

func layeredTexture(target string, colored bool) func(*Runner, *args) error {
	return sets(func(r *Runner, a *args) {
		if t := r.newTexture(a.unit(), targets[target], gpu.RGBA8, a.extent(targets[target]), 1); colored {
			t.Fill(0, func(_, _, layer int) gpu.Vec4 { return wheel[layer%len(wheel)] })
		}
	})
}

// depthTexture makes a ramp from 0 at the left to 1 at the right.
func depthTexture(target string) func(*Runner, *args) error {
	return sets(func(r *Runner, a *args) {
		unit, size := a.unit(), a.extent(targets[target])
		t := r.newTexture(unit, targets[target], ir.FormatOf(1, 32, ir.EncodingUnorm), size, 1)
		t.Fill(0, func(x, _, _ int) gpu.Vec4 { return gpu.Floats([4]float32{float32(x) / float32(size[0]-1)}) })
		t.Swizzle, t.sampler.Compare = depthModes["luminance"], gpu.Greater
	})
}

func (r *Runner) miptreeTexture(a *args) {
	t := r.newTexture(a.unit(), targets["2D"], gpu.RGBA8, [3]int{8, 8, 1}, len(wheel))
	for level, color := range wheel {
		t.Fill(level, func(_, _, _ int) gpu.Vec4 { return color })
	}
	t.sampler.Mip = gpu.MipNearest
}

// tiledTexture makes a checkerboard of two colours, or a pattern of four.
func tiledTexture(checkered bool) func(*Runner, *args) error {
	return sets(func(r *Runner, a *args) {
		unit, _, size := a.unit(), a.below(1), a.extent(targets["2D"])
		tile := [3]int{max(size[0]/2, 1), max(size[1]/2, 1)}
		if !checkered {
			tile = a.extent(targets["2D"])
		}
		colors := [4][4]float32{a.floats(4), a.floats(4)}
		if colors[2], colors[3] = colors[1], colors[0]; !checkered {
			colors[2], colors[3] = a.floats(4), a.floats(4)
		}
		t := r.newTexture(unit, targets["2D"], gpu.RGBA8, size, 1)
		t.Fill(0, func(x, y, _ int) gpu.Vec4 { return gpu.Floats(colors[x/tile[0]&1+2*(y/tile[1]&1)]) })
		t.sampler.Wrap, t.sampler.Border = [3]gpu.Wrap{gpu.ClampToBorder, gpu.ClampToBorder}, wheel[0]
	})
}

// integerTexture folds x, y and two given numbers into however many channels there are.
func (r *Runner) integerTexture(a *args) {
	unit, size, blue, alpha, format := a.unit(), a.extent(targets["2D"]), uint32(a.int()), uint32(a.int()), a.format()
	r.newTexture(unit, targets["2D"], format, size, 1).Fill(0, func(column, row, _ int) gpu.Vec4 {
		x, y := uint32(column), uint32(row)
		return [...]gpu.Vec4{{x + y*blue + alpha}, {x + blue, y + alpha}, {x, y, blue + alpha}, {x, y, blue, alpha}}[format.Channels()-1]
	})
}

func (r *Runner) storageTexture(a *args) {
	unit, shape, format, levels := a.unit(), choose(a, targets), a.format(), a.size(maxTextureSize)
	t := r.newTexture(unit, shape, format, a.extent(shape), levels)
	t.sampler = gpu.Sampler{Mag: gpu.Linear, Mip: gpu.MipLinear, Compare: gpu.LessEqual}
}

var (
	filters    = map[string]gpu.Filter{"nearest": gpu.Nearest, "linear": gpu.Linear}
	mipFilters = map[string]gpu.MipFilter{"": gpu.MipNone, "nearest": gpu.MipNearest, "linear": gpu.MipLinear}
	wraps      = map[string]gpu.Wrap{
		"repeat": gpu.Repeat, "mirrored_repeat": gpu.MirroredRepeat, "clamp_to_edge": gpu.ClampToEdge, "clamp_to_border": gpu.ClampToBorder,
	}
	channels   = map[string]gpu.Channel{"red": gpu.Red, "green": gpu.Green, "blue": gpu.Blue, "alpha": gpu.Alpha, "zero": gpu.Zero, "one": gpu.One}
	depthModes = map[string][4]gpu.Channel{
		"luminance": {gpu.Red, gpu.Red, gpu.Red, gpu.One}, "intensity": {gpu.Red, gpu.Red, gpu.Red, gpu.Red},
		"alpha": {gpu.Zero, gpu.Zero, gpu.Zero, gpu.Red}, "red": {gpu.Red, gpu.Zero, gpu.Zero, gpu.One},
	}
)

func (r *Runner) setTextureParameter(a *args) {
	shape := choose(a, targets)
	t := r.textures[textureBinding{r.activeUnit, shape.Dim, shape.Arrayed}]
	if t == nil {
		return // OpenGL's default texture has no texels
	}
	switch s, name := &t.sampler, a.word(); name {
	case "min":
		within, between, _ := strings.Cut(a.word(), "_mipmap_")
		a.words = []string{within, between}
		s.Min, s.Mip = choose(a, filters), choose(a, mipFilters)
	case "mag":
		s.Mag = choose(a, filters)
	case "wrap_s", "wrap_t", "wrap_r":
		s.Wrap[strings.IndexByte("str", name[len(name)-1])] = choose(a, wraps)
	case "swizzle_r", "swizzle_g", "swizzle_b", "swizzle_a":
		t.Swizzle[strings.IndexByte("rgba", name[len(name)-1])] = choose(a, channels)
	case "border_color":
		s.Border = gpu.Floats(a.floats(4))
	case "compare_func":
		s.Compare = choose(a, comparisons)
	case "depth_mode":
		if r.test.scalarShadows && a.accept("alpha") {
			a.words = []string{"intensity"}
		}
		t.Swizzle = choose(a, depthModes)
	case "lod_bias":
		s.LodBias = a.float()
	case "base_level":
		t.baseLevel = a.below(math.MaxInt16)
	case "max_level":
		t.maxLevel = a.below(math.MaxInt16)
	default:
		a.failf("unknown texture parameter %q", name)
	}
}

// texture reads a unit, and returns the texture that was last made there.
func (r *Runner) texture(a *args) (unit int, t *gpu.Texture) {
	if unit = a.unit(); r.newest[unit] == nil {
		a.failf("unit %d has no texture", unit)
		return unit, nil
	}
	return unit, r.newest[unit].Texture
}

func (r *Runner) bindImage(a *args) {
	unit, t := r.texture(a)
	r.images[unit] = t.WithFormat(a.format())
}
