package listing

import (
	"slices"
	"testing"
)

const before = `L0:
    mov(8)  g2<1>F   g1.4<0,1,0>F {1Q}
    mad(8)  g3<1>F   g2<8,8,1>F   g4<8,8,1>F {1Q @1}
    send(8) g5UD     g3UD {1Q @1 $0}
    add(8)  g9<1>F   g5<8,8,1>F   0x3f800000F {1Q $0.dst}
    while(8) JIP: L0 {1Q}
`

const after = `L2:
    mov(8)  g12<1>F  g1<0,1,0>F {1Q}
    mul(8)  g13<1>F  g12<8,8,1>F  g4<8,8,1>F {1Q}
    send(8) g15UD    g13UD {1Q $3}
    add(8)  g19<1>F  g15<8,8,1>F  0x3f800000F {1Q @2 $3.dst}
    while(8) JIP: L2 {1Q}
`

func TestDiffIgnoresNumbering(t *testing.T) {
	const want = `@@ -2 +2 @@
     mov(8)  g12<1>F  g1<0,1,0>F {1Q}
-    mad(8)  g3<1>F   g2<8,8,1>F   g4<8,8,1>F {1Q @1}
+    mul(8)  g13<1>F  g12<8,8,1>F  g4<8,8,1>F {1Q}
     send(8) g15UD    g13UD {1Q $3}
`
	if got := Diff(New(before), New(after), 1); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	a, b := "%2 = fsub %0, %1\n", "%2 = fsub %1, %0\n"
	if Diff(New(a), New(b), 0) != "" || ExactDiff(New(a), New(b), 0) != "@@ -1 +1 @@\n-"+a+"+"+b {
		t.Errorf("swapped operands give %q and %q", Diff(New(a), New(b), 0), ExactDiff(New(a), New(b), 0))
	}
	if Diff(New("%1 = fmul %0, 2.0"), New("%1 = fmul %0, 3.0"), 0) == "" {
		t.Error("a constant is taken for numbering")
	}
	if Diff(New("%1: f32 = load @2x"), New("%1: f16 = load @2x"), 0) == "" {
		t.Error("a type is taken for a register")
	}
}

func TestHunks(t *testing.T) {
	got := Diff(New("a\nb\nc\nd\ne\nf\ng\nh\n"), New("A\nb\nc\ne\nf\ng\nh\ni\n"), 1)
	if want := "@@ -1 +1 @@\n-a\n+A\n b\n c\n-d\n e\n@@ -8 +7 @@\n h\n+i\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestUnmatchedIgnoresOrder(t *testing.T) {
	removed, added := Unmatched(New("add g1\nmul g2\nadd g3\nmad g4\n"), New("mul g7\nadd g8\nadd g9\nadd g5\n"))
	if !slices.Equal(removed, []string{"mad g4"}) || !slices.Equal(added, []string{"add g5"}) {
		t.Errorf("got %q and %q", removed, added)
	}
}
