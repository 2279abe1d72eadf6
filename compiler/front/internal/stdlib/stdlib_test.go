package stdlib

import (
	"math"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

func start() Builder {
	b := Builder{new(ir.Builder)}
	b.Start(new(ir.Shader), new(ir.Func))
	return b
}

// pair is a constant that takes the same path as an unknown value, which a scalar may not.
func (b Builder) pair(x float64) ir.Value { return b.Float(ir.F32.WithLanes(2), x) }

func (b Builder) lane(v ir.Value, i int) float64 {
	x, ok := b.constant(b.Extract(v, i))
	if !ok {
		return math.NaN()
	}
	return x
}

func TestAccuracy(t *testing.T) {
	for _, c := range []struct {
		name             string
		build            func(Builder, ir.Value) ir.Value
		want             func(float64) float64
		from, to, within float64
	}{
		{"asin", Builder.Asin, math.Asin, -1, 1, 7e-5},
		{"acos", Builder.Acos, math.Acos, -1, 1, 7e-5},
		{"atan", Builder.Atan, math.Atan, -20, 20, 3e-6},
		{"tan", Builder.Tan, math.Tan, -1, 1, 1e-6},
		{"sinh", Builder.Sinh, math.Sinh, -2, 2, 2e-6},
		{"cosh", Builder.Cosh, math.Cosh, -2, 2, 2e-6},
		{"tanh", Builder.Tanh, math.Tanh, -200, 200, 1e-6},
		{"asinh", Builder.Asinh, math.Asinh, -100, 100, 2e-6},
		{"acosh", Builder.Acosh, math.Acosh, 1, 100, 2e-6},
		{"atanh", Builder.Atanh, math.Atanh, -0.9, 0.9, 1e-6},
	} {
		b := start()
		for i := range 401 {
			x := float64(float32(c.from + (c.to-c.from)*float64(i)/400))
			if got := b.lane(c.build(b, b.pair(x)), 0); !(math.Abs(got-c.want(x)) <= c.within) {
				t.Errorf("%s(%v) = %v, want %v", c.name, x, got, c.want(x))
			}
		}
	}
}

func TestAtan2(t *testing.T) {
	b, values := start(), []float64{math.Inf(-1), -1e30, -3, -1, -1e-30, 0, 0.5, 1, 7, 1e30, math.Inf(1)}
	for _, y := range values {
		for _, x := range values {
			got := b.lane(b.Atan2(b.pair(y), b.pair(x)), 0)
			if (x != 0 || y != 0) && !(math.Abs(got-math.Atan2(y, x)) <= 3e-6) {
				t.Errorf("atan2(%v, %v) = %v, want %v", y, x, got, math.Atan2(y, x))
			}
		}
	}
}

func TestInverse(t *testing.T) {
	b := start()
	for n := 2; n <= 4; n++ {
		var m Matrix
		for c := range n {
			m[c] = b.Map(n, func(r int) ir.Value { return b.Float(ir.F64, math.Pow(float64(c+1), float64(r))) })
		}
		product := b.Product(b.Inverse(m), m)
		for i := range n * n {
			want := 0.0
			if i/n == i%n {
				want = 1
			}
			if got := b.lane(product[i/n], i%n); !(math.Abs(got-want) < 1e-12) {
				t.Errorf("size %d: element %d of the inverse times the matrix is %v", n, i, got)
			}
		}
	}
}

func TestPacking(t *testing.T) {
	b := start()
	v := b.Map(4, func(i int) ir.Value { return b.Float(ir.F32, []float64{-2, -0.5, 0.5, 1}[i]) })
	for word, want := range map[ir.Value]uint64{
		b.PackNorm(v, true): 0x7f40c081, b.PackNorm(v, false): 0xff800000, b.PackHalves(b.Slice(v, 0, 2)): 0xb800c000,
	} {
		if got, _ := b.Func.Const(word); got != want {
			t.Errorf("packed %#x, want %#x", got, want)
		}
	}
	if back := b.UnpackNorm(b.Int(0x7f0080), 4, true); b.lane(back, 0) != -1 || b.lane(back, 2) != 1 {
		t.Errorf("the ends of the range unpack to %v and %v", b.lane(back, 0), b.lane(back, 2))
	}
}
