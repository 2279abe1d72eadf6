package opt

import "github.com/shaderdb/shaderdb/compiler/ir"

// TrimBarriers spares barriers the kinds of memory that a lowered shader never reaches, and joins
// those that only arithmetic parts. Each kind costs a fence, and a wait for it.
func TrimBarriers(s *ir.Shader) {
	f := s.Entry()
	if !f.Has(ir.OpBarrier) {
		return
	}
	reached, images := reachedMemory(f)
	last := ir.None
	for v := range f.End() {
		switch in := f.Inst(v); {
		case in.Op == ir.OpBarrier:
			b := in.Imm.Barrier()
			if b.Enters || b.Leaves {
				last = ir.None
				continue
			}
			if last != ir.None {
				before := f.Inst(last).Imm.Barrier()
				b = ir.Barrier{Wait: b.Wait || before.Wait, Images: b.Images || before.Images, Modes: b.Modes | before.Modes}
				f.Drop(last)
			}
			b.Modes, b.Images, last = b.Modes&reached, b.Images && images, v
			if f.SetImm(v, ir.ImmOf(b)); b == (ir.Barrier{}) {
				f.Drop(v)
				last = ir.None
			}
		case !in.IsPure() && in.Op != ir.OpNop:
			last = ir.None
		}
	}
}

func reachedMemory(f *ir.Func) (modes ir.ModeSet, images bool) {
	modes = ir.Modes(ir.Output)
	uses := f.Uses()
	for v := range f.End() {
		switch in := f.Inst(v); {
		case !uses.Live(v) || in.IsPure():
		case in.Op >= ir.OpLoadMem && in.Op <= ir.OpAtomicMem:
			modes |= ir.Modes(in.Imm.Access().Mode)
		case in.Op >= ir.OpImageLoad && in.Op <= ir.OpImageAtomic:
			images = true
		}
	}
	// A buffer and its address are one memory.
	if buffers := ir.Modes(ir.Storage, ir.Global); modes&buffers != 0 {
		modes |= buffers
	}
	return modes, images
}
