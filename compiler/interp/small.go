package interp

import (
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A word that is reached by an access of less than 32 bits is split, and tracked a byte at a time
// until all of it is written at once. Neighbouring halves are then neither a race nor one value.

// smallPrivateWork is how many plain instructions it costs to track a small scalar in private memory.
const smallPrivateWork = 8

// bytesOf returns the records of the bytes of a small scalar.
func (g *group) bytesOf(mode ir.Mode, b gpu.Buffer, offset uint32, scalar ir.Type) []word {
	first := &b[offset&^3]
	if mode == ir.Private {
		g.tracker.Work += smallPrivateWork
		if g.tracker.memory[first] == nil {
			g.tracker.smallPrivate = append(g.tracker.smallPrivate, first)
		}
	}
	w := g.communalWord(mode, b, offset)
	if w.bytes == nil {
		w.bytes = &[4]word{*w, *w, *w, *w}
	}
	return w.bytes[offset%4 : min(offset%4+uint32(scalar.Bytes()), 4)]
}

// readBytes returns the bound of a scalar that is made of some bytes.
func (t *Tracker) readBytes(bytes []word, invocation int, scalar ir.Type) (bound Bound) {
	for k := range bytes {
		bound = max(bound, t.read(&bytes[k], invocation).as(scalar))
	}
	return bound
}

// join makes one word of its bytes again.
func (w *word) join() {
	if w.bytes == nil {
		return
	}
	bytes := w.bytes
	*w = word{}
	for _, part := range bytes {
		if part.writer != (moment{}) {
			w.writer = w.writer.joinedWith(part.writer)
		}
		if part.reader != (moment{}) {
			w.reader = w.reader.joinedWith(part.reader)
		}
		if part.Bound != 0 {
			w.Bound = Undefined
		}
	}
}

// Bytes returns the tolerance of each byte of a word that has been split, which is that of the
// scalar that the byte is part of, and whether a shader wrote it.
func (t *Tracker) Bytes(first *byte) (tolerances [4]Tolerance, written [4]bool, split bool) {
	w := t.memory[first]
	if w == nil || w.bytes == nil {
		return tolerances, written, false
	}
	for k, part := range w.bytes {
		tolerances[k], written[k] = part.Tolerance, part.writer != moment{}
	}
	return tolerances, written, true
}
