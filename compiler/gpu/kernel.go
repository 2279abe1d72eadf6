package gpu

import "github.com/shaderdb/shaderdb/compiler/ir"

// SamplerOf returns the sampler that an OpenCL one is. Its border is transparent black.
func SamplerOf(state ir.SamplerState) *Sampler {
	wrap := [...]Wrap{
		ir.AddressAny: ClampToEdge, ir.AddressEdge: ClampToEdge, ir.AddressBorder: ClampToBorder,
		ir.AddressRepeat: Repeat, ir.AddressMirror: MirroredRepeat,
	}[state.Addressing]
	s := &Sampler{Wrap: [3]Wrap{wrap, wrap, wrap}, Unnormalized: state.Unnormalized}
	if state.Linear {
		s.Min, s.Mag = Linear, Linear
	}
	return s
}

// PassPointers does a runtime's part for a kernel whose argument block, buffers and images are bound. It puts
// in the block the address of each buffer that is not nil, and a place for the bytes that each local pointer asks
// for. It binds the samplers that the source fixes, and returns the [Workgroup]'s SharedBytes.
func (r Resources) PassPointers(arguments []ir.Argument, resources []ir.Resource, localBytes func(argument int) int) (sharedBytes int) {
	block := r[ir.ArgumentBlock].Buffer
	for i, a := range arguments {
		switch {
		case a.Kind == ir.LocalPointer:
			block.Store(a.Offset, 4, uint64(sharedBytes))
			sharedBytes += int(ir.AlignUp(uint32(localBytes(i)), ir.MaxAlign))
		case a.Kind.IsBuffer() && r[a.Resource].Buffer != nil:
			block.Store(a.Offset, 8, Address(a.Resource))
		}
	}
	for i := range resources {
		if state := resources[i].Sampler; state.Fixed {
			r[i].Sampler = SamplerOf(state)
		}
	}
	return sharedBytes
}
