package amber

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/harness/driver/vulkan"
	"github.com/shaderdb/shaderdb/harness/verify/internal/words"
)

// An element is the type of what a buffer holds. Scripts list its scalars without the padding.
type element struct {
	scalar        ir.Type
	unsigned      bool
	rows, columns int
	array, std140 bool
	format        gpu.Format // 0 if no texel is like it
}

// columnBytes returns the distance between vectors.
func (e *element) columnBytes() int {
	bytes := [...]int{1: 1, 2, 4, 4}[e.rows] * e.scalar.Bytes()
	if e.std140 && (e.array || e.columns > 1) {
		return max(bytes, 16)
	}
	return bytes
}

// offset returns where scalar i of an array of the elements is.
func (e *element) offset(i int) int { return i/e.rows*e.columnBytes() + i%e.rows*e.scalar.Bytes() }

func (e *element) scalars() int { return e.rows * e.columns }

// number returns the value of a scalar's bits.
func (e *element) number(bits uint64) float64 {
	switch {
	case e.scalar.IsFloat():
		return ir.DecodeFloat(bits, e.scalar.Bits())
	case e.unsigned:
		return float64(bits)
	}
	return float64(ir.SignExtend(bits, e.scalar.Bits()))
}

// encode undoes number. Amber truncates to a half, and the expected values of its scripts follow from that.
func (e *element) encode(x float64) uint64 {
	if !e.scalar.IsFloat() {
		return uint64(int64(x)) & e.scalar.Mask()
	}
	bits := ir.EncodeFloat(x, e.scalar.Bits())
	if e.scalar == ir.F16 && math.Abs(x) < 1<<16 && math.Abs(e.number(bits)) > math.Abs(float64(float32(x))) {
		bits--
	}
	return bits
}

// The spellings of types. AmberScript writes vec2<int16> where VkScript writes i16vec2.
var spellings = sync.OnceValue(func() (s struct{ scalar, generic, glsl, format *regexp.Regexp }) {
	s.scalar = regexp.MustCompile(`^(uint|int|float|double)(8|16|32|64)?(?:_t)?$`)
	s.generic = regexp.MustCompile(`^(?:vec|mat([2-4])x)([2-4])<(\w+)>$`)
	s.glsl = regexp.MustCompile(`^([uifd]?)(8|16|32|64)?(?:vec([2-4])|mat([2-4])(?:x([2-4]))?)$`)
	s.format = regexp.MustCompile(`^R(8|16|32)(G\d+)?(B\d+A\d+)?_(UNORM|SNORM|UINT|SINT|SFLOAT)$`)
	return s
})

var encodings = map[string]ir.Encoding{
	"UNORM": ir.EncodingUnorm, "SNORM": ir.EncodingSnorm, "UINT": ir.EncodingUint, "SINT": ir.EncodingSint, "SFLOAT": ir.EncodingFloat,
}

var packedFormats = map[string]gpu.Format{
	"B10G11R11_UFLOAT_PACK32": ir.FormatR11G11B10, "A2B10G10R10_UNORM_PACK32": ir.FormatRGB10A2, "A2B10G10R10_UINT_PACK32": ir.FormatRGB10A2Uint,
}

// element reads a type or the name of a format.
func (r *reader) element() element {
	name, array := strings.CutSuffix(r.word(), "[]")
	if name != "" && name == strings.ToUpper(name) {
		return texel(name)
	}
	scalar, rows, columns := name, "1", "1"
	if m := spellings().generic.FindStringSubmatch(name); m != nil {
		scalar, rows, columns = m[3], m[2], max(m[1], "1")
	} else if m := spellings().glsl.FindStringSubmatch(name); m != nil {
		scalar = map[string]string{"": "float", "f": "float", "d": "double", "i": "int", "u": "uint"}[m[1]] + m[2]
		rows, columns = cmp.Or(m[3], m[5], m[4]), max(m[4], "1")
	}
	m := spellings().scalar.FindStringSubmatch(scalar)
	if m == nil || m[1]+m[2] == "float8" {
		r.failf("unknown type %q", name)
	}
	bits, encoding := r.parseBelow(cmp.Or(m[2], "32"), 65), ir.EncodingFloat
	class := ir.ClassFloat
	switch m[1] {
	case "double":
		bits = 64
	case "int":
		class, encoding = ir.ClassInt, ir.EncodingSint
	case "uint":
		class, encoding = ir.ClassInt, ir.EncodingUint
	}
	e := element{scalar: ir.ScalarType(class, bits), unsigned: m[1] == "uint", rows: r.parseBelow(rows, 5), columns: r.parseBelow(columns, 5), array: array}
	if bits < 64 && e.columns == 1 && e.rows != 3 {
		e.format = ir.FormatOf(e.rows, bits, encoding)
	}
	return e
}

// texel returns the element whose scalars are the raw channels of a format.
func texel(name string) element {
	if f, ok := packedFormats[name]; ok {
		return element{scalar: ir.I32, unsigned: true, rows: 1, columns: 1, format: f}
	}
	m := spellings().format.FindStringSubmatch(name)
	if m == nil {
		unsupported("the Amber format " + name)
	}
	bits, _ := strconv.Atoi(m[1])
	channels, encoding, class := 1+min(len(m[2]), 1)+min(len(m[3]), 2), encodings[m[4]], ir.ClassInt
	if encoding == ir.EncodingFloat && bits > 8 {
		class = ir.ClassFloat
	}
	return element{
		scalar: ir.ScalarType(class, bits), unsigned: encoding == ir.EncodingUnorm || encoding == ir.EncodingUint,
		rows: channels, columns: 1, format: ir.FormatOf(channels, bits, encoding),
	}
}

// value reads a scalar, and returns its bits. Hexadecimal gives those directly.
func (r *reader) value(e *element) uint64 {
	word := r.word()
	if bits, ok := words.Integer(word, e.scalar, false); ok && (!e.scalar.IsFloat() || words.IsHex(word)) {
		return bits
	}
	return e.encode(r.parseFloat(word))
}

// values reads the rest of a line.
func (r *reader) values(e *element) []uint64 {
	values := []uint64{r.value(e)}
	for r.more() {
		values = append(values, r.value(e))
	}
	return values
}

// A buffer is a script's buffer or image.
type buffer struct {
	vulkan.Memory
	element
}

// reserve makes a buffer at least so many bytes long.
func (r *runner) reserve(b *buffer, bytes int) {
	added := max(bytes-len(b.Data), 0)
	if r.bytes += added; bytes > maxBufferBytes || r.bytes > maxTotalBytes {
		r.failf("a buffer may hold %d MiB, and a script's buffers %d MiB", maxBufferBytes>>20, maxTotalBytes>>20)
	}
	b.Data = append(b.Data, make([]byte, added)...)
}

// write stores n scalars of an array of elements that starts at an offset, and grows the buffer to hold them.
func (r *runner) write(b *buffer, e *element, offset, n int, scalar func(i int) uint64) {
	r.reserve(b, offset+(n+e.rows-1)/e.rows*e.columnBytes())
	for i := range n {
		gpu.Buffer(b.Data).Store(uint32(offset+e.offset(i)), e.scalar.Bytes(), scalar(i))
	}
}

func (r *runner) writeValues(b *buffer, e *element, offset int, values []uint64) {
	r.write(b, e, offset, len(values), func(i int) uint64 { return values[i] })
}
