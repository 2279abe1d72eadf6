package llvm

import (
	"strings"
	"testing"
)

// sample has a forward reference, each kind of constant, and text that fits six bits and text that does not.
func sample(m *Module) []byte {
	m.Reset()
	m.Triple, m.Layout = "dxil-ms-dx", "e"
	array := m.Array(Float, 2)
	table := m.Variable("table", array, Private, m.Data(array, 2, func(i uint32) uint32 { return 0x3f800000 << i }))
	use := m.Declare("use", ".f32", NoUnwind, Void, I32, Float, I64)
	main, entry, body, end := m.Define("main", Plain), m.NewLabel(), m.NewLabel(), m.NewLabel()
	m.Start(entry)
	m.Jump(body)
	m.Start(body)
	i, phi := m.Phi(I32, 2)
	x := m.Load(Float, m.Element(m.Pointer(Float, Private), array, table, i))
	m.Call(use, m.Int(7), m.Binary(Mul, Float, x, m.Undef(Float), true), m.Const(I64, 1<<63))
	m.MarkPrecise()
	next := m.Binary(Add, I32, i, m.Int(1<<32-1), false)
	m.SetEdge(phi, 0, m.Int(1), entry)
	m.SetEdge(phi, 1, next, body)
	m.Branch(m.Compare(SLt.Inverse(), next, m.Int(0)), body, end)
	m.Start(end)
	m.Return()
	m.Name("entry", m.Node(m.Wrap(main), m.String("a b"), 0))
	return m.Append(nil)
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	const want = `
target triple = "dxil-ms-dx"
target datalayout = "e"

@table = internal constant [2 x float] [float 1e+00, float 1.7014118e+38]
declare void @use.f32(i32, float, i64)
define void @main() {
b0:
  br label %b1
b1:
  %0 = phi i32 [ 1, %b0 ], [ %4, %b1 ]
  %1 = getelementptr [2 x float], [2 x float]* @table, i32 0, i32 %0
  %2 = load float, float* %1
  %3 = fmul fast float %2, undef
  call void @use.f32(i32 7, float %3, i64 -9223372036854775808), !dx.precise !{i32 1}  ; 7 times
  %4 = add i32 %0, -1
  %5 = icmp sge i32 %4, 0
  br i1 %5, label %b1, label %b2
b2:
  ret void
}


!0 = !{i32 1}
!1 = !{void ()* @main, !"a b", null}
!entry = !{!1}
`
	var m Module
	for range 2 { // nothing is left over from one module to the next
		got, err := List(sample(&m), func(first uint64) string { return string(rune('0'+first)) + " times" })
		if err != nil || got != want {
			t.Fatalf("got %v and\n%s", err, got)
		}
		if !m.Uses(I64) || m.Uses(Double) {
			t.Error("the types in use are wrong")
		}
	}
}

func TestInversesAreOpposites(t *testing.T) {
	opposite := map[string]string{"oeq": "une", "oge": "ult", "olt": "uge", "une": "oeq", "eq": "ne", "ne": "eq", "uge": "ult", "ult": "uge", "sge": "slt", "slt": "sge"}
	names := append(append(strings.Fields(floatTestNames), make([]string, 16)...), strings.Fields(intTestNames)...)
	for _, p := range []Predicate{OrderedEq, OrderedGe, OrderedLt, UnorderedNe, Eq, Ne, UGe, ULt, SGe, SLt} {
		if got := names[p.Inverse()]; got != opposite[names[p]] {
			t.Errorf("the inverse of %s is %s", names[p], got)
		}
	}
}

func TestCutBitcodeIsRefused(t *testing.T) {
	whole := sample(new(Module))
	for n := range len(whole) - 4 { // the last word may be only padding
		if _, err := List(whole[:n], func(uint64) string { return "" }); err == nil {
			t.Fatalf("the first %d bytes are accepted", n)
		}
	}
}
