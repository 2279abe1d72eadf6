package link

import "github.com/shaderdb/shaderdb/compiler/ir"

// A Propagator makes a stage stop reading the inputs that it can know for itself: constants,
// uniforms, copies of other inputs, and what is never written. Their outputs then die.
type Propagator struct {
	producer *ir.Func
	stored   [numWords]ir.Value
	// For each word that is loaded: how, and the first such word that holds the same value.
	how    [numWords]ir.Interpolation
	sameAs [numWords]word
	loaded []word
}

// Run propagates across every interface whose producer stores each output once.
func (p *Propagator) Run(r *ir.Rewriter, program *ir.Program) {
	list, n := boundaries(program)
	for _, b := range list[:n] {
		if b.storesOnce() && p.analyse(b.producer.Entry(), b.consumer.Entry()) {
			r.Rewrite(b.consumer, b.consumer.Entry(), ir.Ops(ir.OpLoadInput), p)
		}
	}
}

// findStores fills in what a function stores to each word.
func findStores(f *ir.Func, stored *[numWords]ir.Value) {
	clear(stored[:])
	for v := f.End() - 1; v > ir.None && f.Op(v) != ir.OpEndIf && f.Op(v) != ir.OpEndLoop; v-- {
		if in := f.Inst(v); in.Op == ir.OpStoreOutput {
			stored[wordOf(in.Imm.IO())] = in.Arg(2)
		}
	}
}

// directWord returns the word that a load of a generic input reads, unless it has a dynamic slot.
func directWord(in *ir.Inst) (word, bool) {
	w := wordOf(in.Imm.IO())
	return w, in.Op == ir.OpLoadInput && in.Arg(0) == ir.None && w.isGeneric()
}

// analyse reports whether any load can be replaced.
func (p *Propagator) analyse(producer, consumer *ir.Func) (found bool) {
	p.producer, p.loaded = producer, p.loaded[:0]
	findStores(producer, &p.stored)
	clear(p.sameAs[:])
	for v := range consumer.End() {
		w, ok := directWord(consumer.Inst(v))
		if !ok || p.sameAs[w] != 0 {
			continue
		}
		p.how[w], p.sameAs[w] = consumer.Inst(v).Imm.IO().Interp, w
		for _, other := range p.loaded {
			if p.stored[other] == p.stored[w] && p.how[other] == p.how[w] {
				p.sameAs[w] = other
				break
			}
		}
		p.loaded = append(p.loaded, w)
		found = found || p.sameAs[w] != w || p.isKnown(p.stored[w])
	}
	return found
}

func (p *Propagator) isKnown(v ir.Value) bool {
	return v == ir.None || p.producer.Op(v).Is(ir.Floating) || p.producer.IsUniformLoad(p.producer.Inst(v))
}

// Visit implements [ir.Visitor].
func (p *Propagator) Visit(c *ir.Copier, v ir.Value) bool {
	in := c.Src.Inst(v)
	w, ok := directWord(in)
	if !ok {
		return false
	}
	switch source := p.producer.Inst(p.stored[w]); {
	case !p.isKnown(p.stored[w]):
		c.Map(v, c.Emit(in.Op, in.Type, p.sameAs[w].in(in.Imm.IO()), c.MappedArgs(v)...))
	case source.Op == ir.OpLoadMem:
		resource, offset := p.producer.Inst(source.Arg(0)).Imm, p.producer.Inst(source.Arg(1)).Imm
		c.Map(v, c.Emit(source.Op, in.Type, source.Imm, c.Int(int(resource)), c.Int(int(offset))))
	default:
		c.Map(v, c.Const(in.Type, uint64(source.Imm)))
	}
	return true
}
