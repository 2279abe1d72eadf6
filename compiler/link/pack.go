package link

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// Pack moves the generic varyings of each interface into as few slots as it can. A slot holds
// words of one interpolation only. Slots that are captured or indexed dynamically stay where they are.
// With whole, the words of a slot stay together, unless that takes more slots than all hardware has.
func Pack(program *ir.Program, whole bool) {
	list, n := boundaries(program)
	for _, b := range list[:n] {
		var p packer
		b.addCaptured(&p.pinned)
		p.survey(b.producer.Entry(), ir.OpLoadOutput, ir.OpStoreOutput)
		p.survey(b.consumer.Entry(), ir.OpLoadInput, ir.OpLoadInput)
		if !whole || !p.assignWhole() {
			p.assign(ir.SlotGeneric, ir.SlotPatch)
		}
		p.assign(ir.SlotPatch, ir.NumSlots)
		p.move(b.producer.Entry(), ir.OpLoadOutput, ir.OpStoreOutput)
		p.move(b.consumer.Entry(), ir.OpLoadInput, ir.OpLoadInput)
	}
}

type packer struct {
	used, pinned wordSet
	how          [numWords]ir.Interpolation
	movedTo      [numWords]word // 0 if it stays
}

// survey notes the words of the instructions whose ops lie in a range.
func (p *packer) survey(f *ir.Func, first, last ir.Op) {
	for v := range f.End() {
		in := f.Inst(v)
		if in.Op < first || in.Op > last {
			continue
		}
		for w := range reach(in) {
			p.used.add(w)
			if p.how[w] = in.Imm.IO().Interp; in.Arg(0) != ir.None {
				p.pinned.add(w)
			}
		}
	}
}

func (p *packer) isPinned(s ir.Slot) bool { return p.pinned[s/16]>>(s%16*4)&15 != 0 }

// assign packs the slots from first up to end, or leaves them alone if they would not fit.
func (p *packer) assign(first, end ir.Slot) {
	next, limit := word(first)*4, word(end)*4
	for how := ir.Smooth; how <= ir.NoPerspective; how++ {
		for w := word(first) * 4; w < limit; w++ {
			if !p.used.has(w) || p.how[w] != how || p.isPinned(w.slot()) {
				continue
			}
			for next < limit && p.isPinned(next.slot()) {
				next += 4
			}
			if next == limit {
				clear(p.movedTo[word(first)*4 : limit])
				return
			}
			p.movedTo[w] = next
			next++
		}
		next = (next + 3) &^ 3
	}
}

// assignWhole gives the words of each generic slot, the fullest first, the first slot that has room for
// them all. It reports whether they fit.
func (p *packer) assignWhole() bool {
	const commonSlots = 16
	var bins [commonSlots]struct {
		how   ir.Interpolation
		words int
	}
	room := commonSlots
	for s := ir.SlotColor; s <= ir.SlotPointCoord; s++ { // which take some of those slots
		if len(p.usedIn(s, nil)) > 0 {
			room--
		}
	}
	var buffer [4]word
	for size := 4; size > 0; size-- {
		for s := ir.SlotGeneric; s < ir.SlotPatch; s++ {
			words := p.usedIn(s, buffer[:0])
			if len(words) != size || p.isPinned(s) {
				continue
			}
			i, how := 0, p.how[words[0]]
			for i < room && (p.isPinned(ir.SlotGeneric+ir.Slot(i)) || bins[i].words > 0 && (bins[i].how != how || bins[i].words+size > 4)) {
				i++
			}
			if i >= room || slices.ContainsFunc(words, func(w word) bool { return p.how[w] != how }) {
				clear(p.movedTo[:])
				return false
			}
			for _, w := range words {
				p.movedTo[w] = 4*word(ir.SlotGeneric) + word(4*i+bins[i].words)
				bins[i].how, bins[i].words = how, bins[i].words+1
			}
		}
	}
	return true
}

// usedIn appends the words of a slot that are used.
func (p *packer) usedIn(s ir.Slot, words []word) []word {
	for w := word(s) * 4; w < word(s+1)*4; w++ {
		if p.used.has(w) {
			words = append(words, w)
		}
	}
	return words
}

func (p *packer) move(f *ir.Func, first, last ir.Op) {
	for v := range f.End() {
		if in := f.Inst(v); first <= in.Op && in.Op <= last {
			if to := p.movedTo[wordOf(in.Imm.IO())]; to != 0 {
				f.SetImm(v, to.in(in.Imm.IO()))
			}
		}
	}
}
