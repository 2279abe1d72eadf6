package amber

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A tolerance is how far a number may be from the expected one.
type tolerance struct {
	amount  float64
	percent bool
}

// exactly is Amber's idea of equal floats.
var exactly = tolerance{1e-6, true}

// tolerance reads up to four, of which the first serves for buffers.
func (r *reader) tolerance() tolerance {
	amount, percent := strings.CutSuffix(strings.TrimSuffix(r.word(), ","), "%")
	t := tolerance{r.parseFloat(amount), percent || r.accept("%")}
	for r.atNumber() {
		r.word()
	}
	return t
}

func (t tolerance) admits(got, want float64) bool {
	if t.percent {
		t.amount *= math.Abs(want) / 100
	}
	return got == want || math.IsNaN(got) && math.IsNaN(want) || math.Abs(got-want) <= t.amount && !math.IsInf(want, 0)
}

// comparisons has the names of both notations.
var comparisons = map[string]gpu.Comparison{
	"EQ": gpu.Equal, "NE": gpu.NotEqual, "LT": gpu.Less, "LE": gpu.LessEqual, "GT": gpu.Greater, "GE": gpu.GreaterEqual,
	"==": gpu.Equal, "!=": gpu.NotEqual, "<": gpu.Less, "<=": gpu.LessEqual, ">": gpu.Greater, ">=": gpu.GreaterEqual, "~=": gpu.Equal,
}

// order compares the bits of two scalars.
func (e *element) order(got, want uint64, t tolerance) gpu.Comparison {
	sign := cmp.Compare(e.number(got), e.number(want))
	switch {
	case e.scalar.IsFloat() || t != exactly:
		if t.admits(e.number(got), e.number(want)) {
			sign = 0
		}
	case e.unsigned:
		sign = cmp.Compare(got, want)
	default:
		sign = cmp.Compare(ir.SignExtend(got, e.scalar.Bits()), ir.SignExtend(want, e.scalar.Bits()))
	}
	return [...]gpu.Comparison{gpu.Less, gpu.Equal, gpu.Greater}[sign+1]
}

func (e *element) show(bits uint64) string {
	switch {
	case e.scalar.IsFloat():
		return strconv.FormatFloat(e.number(bits), 'g', -1, max(e.scalar.Bits(), 32))
	case e.unsigned:
		return strconv.FormatUint(bits, 10)
	}
	return strconv.FormatInt(ir.SignExtend(bits, e.scalar.Bits()), 10)
}

// probe reads a comparison and values, and checks the elements at an offset against them.
func (r *runner) probe(b *buffer, e *element, offset int, t tolerance) {
	words := r.words
	comparison := named(&r.reader, "comparison", comparisons)
	for i, want := range r.values(e) {
		at := offset + e.offset(i)
		if got := r.read(b, e, at); e.order(got, want, t)&comparison == 0 {
			r.mismatchf("byte %d holds %s, expected %s %s", at, e.show(got), words[0], e.show(want))
		}
	}
}

func (r *runner) read(b *buffer, e *element, offset int) uint64 {
	if offset+e.scalar.Bytes() > len(b.Data) {
		r.failf("byte %d is outside the buffer, which has %d", offset, len(b.Data))
	}
	r.checks++
	return gpu.Buffer(b.Data).Load(uint32(offset), e.scalar.Bytes())
}

// compareBuffers checks that two buffers have the same bytes or, given a limit, that the root
// mean square of their differences is within it.
func (r *runner) compareBuffers(b, want *buffer, limit *float64) {
	if len(b.Data) != len(want.Data) {
		r.failf("the buffers have %d and %d bytes", len(b.Data), len(want.Data))
	}
	var squares float64
	n := 0
	for ; b.offset(n) < len(b.Data); n++ {
		got, wanted := r.read(b, &b.element, b.offset(n)), r.read(want, &b.element, b.offset(n))
		if limit == nil && got != wanted {
			r.mismatchf("byte %d holds %s, expected %s", b.offset(n), b.show(got), b.show(wanted))
			return
		}
		squares += math.Pow(b.number(got)-b.number(wanted), 2)
	}
	if rms := math.Sqrt(squares / float64(n)); limit != nil && !(rms <= *limit) {
		r.mismatchf("the root mean square error is %g, above %g", rms, *limit)
	}
}

// probePixels reads a colour in 255ths, and checks a rectangle of an image against it.
func (r *runner) probePixels(b *buffer, x, y, width, height, channels int) {
	if b.Format == 0 || x+width > b.Extent[0] || y+height > b.Extent[1] {
		r.failf("the rectangle is outside the image")
	}
	want := make([]float64, channels)
	for i := range want {
		want[i] = r.parseFloat(r.word())
	}
	t := tolerance{amount: 0.002 * 255}
	if r.accept("TOLERANCE") {
		t = r.tolerance()
	}
	for i := range width * height {
		px, py := x+i%width, y+i/width
		texel := gpu.Unpack(b.Format, b.Data[(py*b.Extent[0]+px)*gpu.TexelSize(b.Format):])
		got := make([]float64, channels)
		for c := range got {
			got[c] = 255 * float64(texel.Float(c))
		}
		if r.checks++; !slices.EqualFunc(got, want, t.admits) {
			r.mismatchf("pixel (%d, %d) is %.4g, expected %g", px, py, got, want)
			return
		}
	}
}
