package ir_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/ir/internal/rule"
)

func TestGeneratedRulesAreCurrent(t *testing.T) {
	want, err := rule.Compile(os.DirFS("."))
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := os.ReadFile("rules_gen.go"); !bytes.Equal(got, want) {
		t.Error("rules_gen.go is out of date; run go generate")
	}
}

// TestRules builds random instances of each pattern, until the rule has been applied to enough of
// them, and compares both sides by the op table on awkward values.
func TestRules(t *testing.T) {
	const wanted, attempts, inputs = 20, 20000, 100
	rules, err := rule.ReadAll(os.DirFS("."))
	if err != nil {
		t.Fatal(err)
	}
	for id, r := range rules {
		t.Run(r.Name, func(t *testing.T) {
			s := newSampler(uint64(id))
			applied := 0
			for i := 0; i < attempts && applied < wanted; i++ {
				before, after, ok := s.instance(r.Pattern, id)
				if !ok {
					continue
				}
				applied++
				if s.exact && r.Needs != 0 {
					t.Fatalf("applied to an exact instruction:\n%v", s.shader)
				}
				for range inputs {
					s.compare(t, r.Needs, before, after)
				}
			}
			if applied == 0 {
				t.Error("never applies: its pattern cannot be built, or an earlier rule takes it")
			}
		})
	}
}

func TestRangesHold(t *testing.T) {
	s := newSampler(1)
	var ranges ir.Ranges
	for range 20000 {
		s.start()
		v := s.expression(pick(s, []ir.Type{ir.F32, ir.I32}), 4)
		ranges.Reset(s.b.Func)
		r := ranges.Of(v)
		for range 10 {
			run := s.run(false)
			x, fits := run.number(v), run.value(v)&^r.Bits == 0
			if s.b.Type(v).IsFloat() {
				fits = !r.Whole || x == math.Trunc(x)
			}
			if math.IsNaN(x) {
				fits = !r.Number
			}
			if !run.undefined && (!fits || x < r.Least || x > r.Most) {
				s.b.Return()
				t.Fatalf("%v is outside %+v, for %#x in\n%v", x, r, run.params, s.shader)
			}
		}
	}
}

func TestDivisionByConstants(t *testing.T) {
	s := newSampler(2)
	for i := range 4000 {
		s.start()
		d := s.b.Const(ir.I32, pick(s, []uint64{uint64(i/4 + 1), -uint64(i/4 + 1), s.Uint64()>>(32+s.IntN(32)) | 1}))
		x := s.b.Binary(ir.OpAnd, s.param(ir.I32), s.b.Const(ir.I32, pick(s, []uint64{255, 1<<16 - 1, 1<<31 - 1, 1<<32 - 1})))
		op := ir.OpIDiv + ir.Op(i%4)
		before := s.b.Binary(op, x, d)
		s.b.Simplify = true
		after := s.b.Binary(op, x, d)
		if s.b.Func.Op(after) == op {
			t.Fatalf("still divides:\n%v", s.shader)
		}
		for range 50 {
			s.compare(t, 0, before, after)
		}
	}
}

// A sampler makes random expressions over the parameters of a function.
type sampler struct {
	*rand.Rand
	b       ir.Builder
	shader  *ir.Shader
	exact   bool
	chained bool // other rules simplified the replacement
	bound   map[string]ir.Value
}

var sampledTypes = []ir.Type{ir.F32, ir.F32, ir.F32, ir.I32, ir.I32, ir.I32, ir.Bool, ir.Bool, ir.Bool, ir.I16, ir.I64, ir.F64}

func newSampler(seed uint64) *sampler {
	s := &sampler{Rand: rand.New(rand.NewPCG(seed, 0)), shader: new(ir.Shader), bound: map[string]ir.Value{}}
	_, f := s.shader.NewFunc("instance")
	for _, t := range sampledTypes {
		f.Params = append(f.Params, ir.Param{Type: t})
	}
	return s
}

func pick[T any](s *sampler, list []T) T { return list[s.IntN(len(list))] }

func (s *sampler) start() {
	s.b.Simplify = false
	s.b.Start(s.shader, s.shader.Entry())
	clear(s.bound)
}

func (s *sampler) param(t ir.Type) ir.Value {
	for {
		if i := s.IntN(len(sampledTypes)); sampledTypes[i] == t {
			return s.b.Func.Param(i)
		}
	}
}

var (
	plainFloats   = []float64{0, 1, -1, 0.5, -0.25, 2, 3, 0.75, -1.5, 1.0 / 3, 7.25, -10, 0.1}
	awkwardFloats = append([]float64{math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 1e-40, -3e38, 3e38, 1 << 24, 1 - 0x1p-24, -1e-9}, plainFloats...)
	awkwardInts   = []int64{0, 1, -1, 2, 3, 4, 7, 8, 16, 24, 31, 32, 255, -256, 1 << 15, math.MaxInt32, math.MinInt32, math.MinInt64}
)

func (s *sampler) lane(t ir.Type, plain bool) uint64 {
	switch {
	case t.IsFloat() && plain:
		return ir.EncodeFloat(pick(s, plainFloats), t.Bits())
	case t.IsFloat():
		return ir.EncodeFloat(pick(s, awkwardFloats), t.Bits())
	case s.IntN(4) == 0:
		return s.Uint64() & t.Mask()
	}
	return uint64(pick(s, awkwardInts)) & t.Mask()
}

// typeFor returns a random type that an operand admits.
func (s *sampler) typeFor(o ir.Operand) ir.Type {
	for {
		t := pick(s, sampledTypes)
		if o == ir.Any || o == ir.Float && t.IsFloat() || o == ir.Int && t.IsInt() || o == ir.Logic && !t.IsFloat() {
			return t
		}
	}
}

// operation returns arguments for a per-lane op with a result of type t, or nil if it finds none.
func (s *sampler) operation(op ir.Op, t ir.Type, arg func(i int, t ir.Type) ir.Value) (args []ir.Value) {
	info := op.Info()
	operandType := t
	if op == ir.OpB2F || op == ir.OpB2I {
		operandType = ir.Bool
	} else if !rule.SharesType(info.Result) {
		operandType = s.typeFor(info.Args[0])
	}
	var types []ir.Type
	for _, o := range info.Args {
		switch o {
		case ir.Bools:
			types = append(types, ir.Bool)
		case ir.Ints:
			types = append(types, ir.I32)
		default:
			types = append(types, operandType)
		}
	}
	if !op.Admits(t, types...) {
		return nil
	}
	for i, t := range types {
		if args = append(args, arg(i, t)); args[i] == ir.None || s.b.Type(args[i]) != t {
			return nil
		}
	}
	return args
}

// expression returns a random value, of which something may be known.
func (s *sampler) expression(t ir.Type, depth int) ir.Value {
	switch n := s.IntN(8); {
	case n == 0:
		return s.b.Const(t, s.lane(t, true))
	case depth == 0 || n == 1:
		return s.param(t)
	}
	for {
		op := ir.OpSelect + ir.Op(s.IntN(int(ir.OpHighHalf-ir.OpSelect)))
		if !op.Is(ir.PerLane) {
			continue
		}
		if args := s.operation(op, t, func(_ int, t ir.Type) ir.Value { return s.expression(t, depth-1) }); args != nil {
			return s.b.Emit(op, t, 0, args...)
		}
	}
}

func (s *sampler) term(term *rule.Term, t ir.Type) ir.Value {
	if v, ok := s.bound[term.Text]; ok {
		return v
	}
	number, _ := strconv.ParseFloat(term.Text, 64)
	switch {
	case term.Kind == rule.Float && t.IsFloat():
		return s.b.Float(t, number)
	case term.Kind == rule.Integer && !t.IsFloat():
		return s.b.Const(t, uint64(int64(number)))
	case term.Kind == rule.Boolean:
		return s.b.Bool(term.Text == "true")
	case term.Kind == rule.Constant:
		s.bound[term.Text] = s.b.Const(t, s.lane(t, s.IntN(4) > 0))
	case term.Kind == rule.Variable && s.IntN(50) == 0:
		s.bound[term.Text] = s.b.Undef(t)
	case term.Kind == rule.Variable:
		s.bound[term.Text] = s.expression(t, s.IntN(3))
	case term.Kind == rule.Operation:
		if args := s.operands(term, t); args != nil {
			s.bound[term.Text] = s.b.Emit(term.Op, t, 0, args...)
		}
	}
	return s.bound[term.Text]
}

func (s *sampler) operands(term *rule.Term, t ir.Type) []ir.Value {
	return s.operation(term.Op, t, func(i int, t ir.Type) ir.Value { return s.term(term.Args[i], t) })
}

// instance builds a pattern with and without the rules, and reports whether a certain one applied.
func (s *sampler) instance(pattern *rule.Term, id int) (before, after ir.Value, ok bool) {
	s.start()
	if s.exact = s.IntN(4) == 0; s.exact {
		s.b.Flags = ir.Exact
	}
	t := pick(s, sampledTypes)
	args := s.operands(pattern, t)
	if args == nil {
		return ir.None, ir.None, false
	}
	before = s.b.Emit(pattern.Op, t, 0, args...)
	s.b.Simplify = true
	last, count := s.b.AppliedRules(func() { after = s.b.Emit(pattern.Op, t, 0, args...) })
	s.chained = count > 1
	return before, after, last == id
}

// A run evaluates values for one set of parameters.
type run struct {
	f      *ir.Func
	params []uint64

	special, undefined bool    // whether it has met a NaN or an infinity, and an undefined result
	largest            float64 // of the floats that it has met
}

func (s *sampler) run(plain bool) *run {
	r := &run{f: s.b.Func, largest: 1}
	for _, t := range sampledTypes {
		r.params = append(r.params, s.lane(t, plain))
	}
	return r
}

func (r *run) number(v ir.Value) float64 {
	t := r.f.Type(v)
	if t.IsFloat() {
		return ir.DecodeFloat(r.value(v), t.Bits())
	}
	return float64(ir.SignExtend(r.value(v), t.Bits()))
}

func (r *run) value(v ir.Value) (lane uint64) {
	switch in := r.f.Inst(v); in.Op {
	case ir.OpParam:
		lane = r.params[in.Imm]
	case ir.OpConst:
		lane = uint64(in.Imm)
	case ir.OpUndef:
		r.undefined = true
	default:
		var args [4]uint64
		for i, arg := range r.f.Args(v) {
			args[i] = r.value(arg)
		}
		sizes := ir.Sizes{In: r.f.Type(in.Arg(0)).Bits(), Out: in.Type.Bits()}
		lane = in.Op.Info().Eval(sizes, args[0], args[1], args[2], args[3])
		switch x := ir.DecodeFloat(args[0], max(sizes.In, 16)); in.Op {
		case ir.OpF2I:
			r.undefined = r.undefined || math.Abs(x) >= math.Ldexp(1, sizes.Out-1)
		case ir.OpFRcp, ir.OpFRsq:
			r.undefined = r.undefined || x == 0 && math.Signbit(x)
		}
	}
	if t := r.f.Type(v); t.IsFloat() {
		x := ir.DecodeFloat(lane, t.Bits())
		r.special = r.special || math.IsNaN(x) || math.IsInf(x, 0)
		r.largest = max(r.largest, math.Abs(x))
	}
	return lane
}

// compare fails if two values differ, on random inputs, by more than a rule's needs allow.
func (s *sampler) compare(t *testing.T, needs rule.Needs, before, after ir.Value) {
	t.Helper()
	if s.chained && !s.exact {
		needs = rule.NoNaN | rule.NoSignedZero | rule.Rounding
	}
	r, f := s.run(needs&rule.Rounding != 0), s.b.Func
	if f.Type(before) != f.Type(after) {
		t.Fatalf("the type changes:\n%v", s.shader)
	}
	wantBits := r.value(before)
	if r.undefined || needs&rule.NoNaN != 0 && r.special {
		return
	}
	want, got := r.number(before), r.number(after)
	tolerance := 1e-6 * r.largest * r.largest
	switch {
	case wantBits == r.value(after) || math.IsNaN(want) && math.IsNaN(got):
	case needs&rule.NoSignedZero != 0 && f.Type(before).IsFloat() && want == got:
	case needs&rule.Rounding != 0 && f.Type(before).IsFloat() && math.Abs(want-got) <= tolerance:
	case needs&rule.Rounding != 0 && f.Type(before).IsBool() && math.Abs(r.number(f.Args(before)[0])-r.number(f.Args(before)[1])) <= tolerance:
	default:
		s.b.Return()
		t.Fatalf("%v became %v, for %#x in\n%v", want, got, r.params, s.shader)
	}
}
