package simt

import (
	"iter"
	"math/bits"
)

// A Mask has a bit for each invocation.
type Mask uint64

// Has reports whether an invocation is in the mask.
func (m Mask) Has(i int) bool { return m>>(i&63)&1 != 0 }

// First returns the lowest invocation.
func (m Mask) First() int { return bits.TrailingZeros64(uint64(m)) }

// All yields the invocations, lowest first.
func (m Mask) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for m != 0 && yield(m.First()) {
			m &= m - 1
		}
	}
}
