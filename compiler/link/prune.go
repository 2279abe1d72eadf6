package link

import "github.com/shaderdb/shaderdb/compiler/ir"

// Prune drops the outputs that nothing reads. It starts from the last stage, so that an input
// which only fed a dead output dies too.
func Prune(program *ir.Program) {
	list, n := boundaries(program)
	for i := n - 1; i >= 0; i-- {
		b := &list[i]
		var read wordSet
		addLoaded(&read, b.consumer.Entry(), ir.OpLoadInput)
		f := b.producer.Entry()
		addLoaded(&read, f, ir.OpLoadOutput)
		b.addFixedReads(&read)
		for v := range f.End() {
			if f.Op(v) == ir.OpStoreOutput && !mayReach(f.Inst(v), &read) {
				f.Drop(v)
			}
		}
	}
}

func addLoaded(read *wordSet, f *ir.Func, load ir.Op) {
	if !f.Has(load) {
		return
	}
	uses := f.Uses()
	for v := range f.End() {
		if f.Op(v) == load && uses.Live(v) {
			for w := range reach(f.Inst(v)) {
				read.add(w)
			}
		}
	}
}

func mayReach(in *ir.Inst, set *wordSet) bool {
	for w := range reach(in) {
		if set.has(w) {
			return true
		}
	}
	return false
}

// addFixedReads adds what the stages that are not programmable take from the producer.
func (b *boundary) addFixedReads(read *wordSet) {
	b.addCaptured(read)
	read.addSlots(ir.SlotTessOuter, 2)
	if !b.isRasterized() {
		return
	}
	read.addSlots(ir.SlotPosition, ir.SlotColor)
	for i := range word(8) { // with two-sided lighting, a back face's colours arrive as the front ones
		if read.has(word(ir.SlotColor)*4 + i) {
			read.add(word(ir.SlotBackColor)*4 + i)
		}
	}
}
