// Package link optimizes the interface between the stages of a program, once that is lowered to
// scalar loads and stores. It leaves a separable program's interfaces as they are, and the
// outputs of a program that ends before the fragment stage.
//
// Its passes work in an order that lets each do its work in one sweep of the pipeline: values
// are propagated forwards, then dead outputs are dropped backwards, and then what is left is packed.
package link

import (
	"iter"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A word is one component of one slot.
type word uint16

const numWords = word(ir.NumSlots) * 4

func wordOf(io ir.IO) word { return word(io.Slot)*4 + word(io.Component) }

func (w word) slot() ir.Slot { return ir.Slot(w / 4) }

// in returns an immediate moved to the word.
func (w word) in(io ir.IO) ir.Imm {
	io.Slot, io.Component = w.slot(), uint8(w%4)
	return ir.ImmOf(io)
}

// A wordSet is a set of words.
type wordSet [numWords / 64]uint64

func (s *wordSet) add(w word)      { s[w/64] |= 1 << (w % 64) }
func (s *wordSet) has(w word) bool { return s[w/64]>>(w%64)&1 != 0 }

func (s *wordSet) addSlots(first, n ir.Slot) {
	for w := word(first) * 4; w < word(first+n)*4; w++ {
		s.add(w)
	}
}

// reach yields the words that a load or a store of the interface may touch.
func reach(in *ir.Inst) iter.Seq[word] {
	return func(yield func(word) bool) {
		io := in.Imm.IO()
		for i := range word(max(io.Slots, 1)) {
			if w := wordOf(io) + 4*i; w >= numWords || !yield(w) {
				return
			}
		}
	}
}

// A boundary is two stages that follow one another.
type boundary struct {
	program            *ir.Program
	producer, consumer *ir.Shader
}

// boundaries lists the interfaces that may be changed, in pipeline order.
func boundaries(p *ir.Program) (list [ir.NumStages]boundary, n int) {
	if p.Separable {
		return list, 0
	}
	var producer *ir.Shader
	for s := range p.Shaders() {
		if producer != nil && s.Stage != ir.Compute {
			list[n] = boundary{p, producer, s}
			n++
		}
		producer = s
	}
	return list, n
}

// isRasterized reports whether the producer is the last stage before the rasterizer.
func (b *boundary) isRasterized() bool { return b.consumer.Stage == ir.Fragment }

// storesOnce reports whether each output is stored at most once, at the end of the producer.
func (b *boundary) storesOnce() bool {
	return b.producer.Stage == ir.Vertex || b.producer.Stage == ir.TessEval
}

// addCaptured adds the words that transform feedback records.
func (b *boundary) addCaptured(set *wordSet) {
	if !b.isRasterized() {
		return
	}
	for _, c := range b.program.Captures {
		for i := range word(c.Count) {
			set.add(wordOf(ir.IO{Slot: c.Slot, Component: c.Component}) + i)
		}
	}
}

// isGeneric reports whether only shaders give a word its meaning. Fixed stages may clamp, swap
// or replace the others on their way.
func (w word) isGeneric() bool { return w.slot() >= ir.SlotGeneric }
