package trial

import (
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A kernel is told nothing of the sizes of its buffers, its local memory and its groups, and assumes much.

const (
	localBytes = 4 << 10 // for each local pointer
	// maxKernelBuffer bounds a buffer that is as long as the kernel's own constants suggest.
	maxKernelBuffer = 4 << 20
)

// kernelGroups are the sizes that groups take in turn. In a row, no two work-items have one x.
var kernelGroups = [...][3]uint32{{20, 1, 1}, {20, 1, 1}, {5, 4, 1}, {32, 1, 1}, {1, 1, 1}, {16, 16, 1}, {3, 3, 2}, {64, 1, 1}, {8, 8, 1}}

// mostWork bounds the search for inputs. A file may hold dozens of kernels.
func (pl *plan) mostWork() int {
	if pl.first.Kernel {
		return desperateWork / 10
	}
	return desperateWork
}

// kernelGroup returns the size of a trial's groups. They start small, and stay so if they are costly.
func (r *run) kernelGroup() [3]uint32 {
	if r.number == 0 || r.triangles < numTriangles {
		return [3]uint32{3, 1, 1}
	}
	return kernelGroups[r.number%uint64(len(kernelGroups))]
}

// sizeBuffers makes room for the largest index that a kernel adds to its work-item's.
func (pl *plan) sizeBuffers(s *ir.Shader) {
	var farthest uint64
	for f, v := s.Entry(), ir.Value(1); v < f.End(); v++ {
		if in := f.Inst(v); in.Op == ir.OpIAdd && f.Op(in.Arg(0)) == ir.OpU2U {
			if n, known := f.Const(in.Arg(1)); known && n < maxKernelBuffer/4 {
				farthest = max(farthest, n)
			}
		}
	}
	for _, a := range pl.program.Arguments {
		if a.Kind.IsBuffer() && a.Kind != ir.ProgramData {
			b := &pl.buffers[a.Resource]
			b.size = max(b.size, unsizedBytes+4*uint32(farthest))
		}
	}
}

// passArguments makes the block of arguments agree with what is bound, and returns the local memory that it asks for.
func (r *run) passArguments() (sharedBytes int) {
	p, bound := r.plan.program, r.env.Resources
	block := bound[ir.ArgumentBlock].Buffer
	clear(block[:ir.FirstArgumentAt])
	block.Store(ir.GlobalOffsetAt, 4, r.number%5/4)
	block.Store(ir.WorkDimAt, 4, 3)
	for _, a := range p.Arguments {
		switch buffer := bound[a.Resource].Buffer; a.Kind {
		case ir.ProgramData:
			copy(buffer, p.Resources[a.Resource].Data)
		case ir.PrintBuffer:
			clear(buffer) // with no room, since the order of records is open
		case ir.SamplerArgument:
			state := ir.SamplerState{Addressing: ir.AddressEdge, Unnormalized: true}
			bound[a.Resource].Sampler = gpu.SamplerOf(state)
			block.Store(a.Offset, 4, uint64(state.Bits()))
		}
	}
	return bound.PassPointers(p.Arguments, p.Resources, func(int) int { return localBytes })
}
