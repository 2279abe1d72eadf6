package words

import (
	"testing"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

func TestNumbers(t *testing.T) {
	for word, want := range map[string][2]uint64{"-1": {0xff, 0xff}, "+010": {10, 8}, "-0X1f": {0xe1, 0xe1}, "257": {1, 1}} {
		for i, octal := range []bool{false, true} {
			if got, ok := Integer(word, ir.I8, octal); !ok || got != want[i] {
				t.Errorf("%s with octal %v is %#x, %v", word, octal, got, ok)
			}
		}
	}
	for word, want := range map[string]uint64{"1.5": 0x3e00, "-0x1.8": 0xbe00, "-nan": 0xfe00, "1e999": 0x7c00, "-0": 0x8000} {
		if got, ok := Float(word, ir.F16); !ok || got != want {
			t.Errorf("%s is %#x, %v", word, got, ok)
		}
	}
	_, isInteger := Integer("1.5", ir.I32, false)
	if _, isFloat := Float("one", ir.F32); isInteger || isFloat {
		t.Error("what is no number is taken for one")
	}
}
