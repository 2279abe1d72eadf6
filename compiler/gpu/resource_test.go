package gpu

import (
	"slices"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

func TestTheLastWordOfABufferMayBePartOfOne(t *testing.T) {
	b := Buffer{1, 2, 3, 4, 5, 6}
	if old := b.Atomic(ir.AtomicOr, 4, 4, 0xff001000, 0); old != 0x0605 || !slices.Equal(b, Buffer{1, 2, 3, 4, 5, 0x16}) {
		t.Errorf("an atomic finds %#x and leaves %v", old, b)
	}
}
