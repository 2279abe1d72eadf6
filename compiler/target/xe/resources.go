package xe

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
)

// bindResources starts the tables of surfaces and samplers, which get entries as resources are met.
// If the shader computes an index, each sampler has the entry of its resource's number, or
// twice that in a bindless kernel.
func (s *selector) bindResources() {
	if s.state.Stage == ir.Fragment {
		s.bindTargets()
	}
	s.arrays = s.arrays[:0]
	s.state.Bindless = len(s.program.Resources) > maxTabledResources
	if !s.dynamicResources {
		return
	}
	spacing := 1
	if s.state.Bindless {
		spacing = abi.SamplerAlign / (abi.SamplerPageBytes / 16)
	}
	for i, r := range s.program.Resources {
		for r.Kind <= ir.Sampler && len(s.state.Samplers) < (i+1)*spacing {
			s.state.Samplers = append(s.state.Samplers, uint32(len(s.state.Samplers)/spacing))
		}
	}
}

const (
	// maxTabledResources is the most for which the binding table has room for a run of each kind of surface.
	maxTabledResources = 56
	// maxBoundSurfaces leaves room in the table for what is never bindless.
	maxBoundSurfaces = 160
)

func (s *selector) surfaceIndex(surface abi.Surface) uint8 {
	i := reuse.IndexOrAppend(&s.state.Surfaces, surface)
	if i >= abi.MaxSurfaces {
		s.Lacks("more resources than a binding table holds")
	}
	return uint8(i)
}

// address points a request at the surface of a resource.
func (s *selector) address(r *request, in *ir.Inst, kind abi.SurfaceKind, resource ir.Value) {
	r.surface, r.nonUniform = resource, in.Flags&ir.NonUniform != 0
	if index, ok := s.f.Const(resource); ok && !r.dynamic && index < uint64(len(s.program.Resources)) {
		if surface := (abi.Surface{Kind: kind, Index: uint32(index)}); s.hasRoomFor(surface) {
			r.Surface = s.surfaceIndex(surface)
			return
		}
	}
	if s.state.Bindless {
		r.dynamic, r.bindless, r.Surface, r.firstSurface = true, true, abi.SurfaceBindless, abi.BindlessHandle(0, kind)
		if abi.BindlessHandle(len(s.program.Resources), kind) >= 1<<(32-abi.HandleShift) {
			s.Lacks("more resources than the bindless heap holds")
		}
		return
	}
	r.dynamic, r.firstSurface = true, s.bindAll(kind)
}

func (s *selector) hasRoomFor(surface abi.Surface) bool {
	return !s.state.Bindless || len(s.state.Surfaces) < maxBoundSurfaces || slices.Contains(s.state.Surfaces, surface)
}

// A surfaceArray is a run of the binding table that has an entry for each resource of the program.
type surfaceArray struct {
	kind  abi.SurfaceKind
	first int
}

// bindAll returns the entry that resource 0 has in a run of surfaces of one kind.
func (s *selector) bindAll(kind abi.SurfaceKind) int {
	for _, array := range s.arrays {
		if array.kind == kind {
			return array.first
		}
	}
	first := len(s.state.Surfaces)
	s.arrays = append(s.arrays, surfaceArray{kind, first})
	for i := range s.program.Resources {
		s.state.Surfaces = append(s.state.Surfaces, abi.Surface{Kind: kind, Index: uint32(i)})
	}
	if len(s.state.Surfaces) > abi.MaxSurfaces {
		s.Lacks("more resources than a binding table holds")
	}
	return first
}
