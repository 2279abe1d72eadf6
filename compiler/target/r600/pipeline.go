package r600

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
)

// A pipeline is the stages of one program.
type pipeline [ir.NumStages]stage

// A stage is what one walk over a shader tells selection, and the other stages, in advance.
type stage struct {
	shader *ir.Shader
	f      *ir.Func
	uses   *ir.Uses

	reads, writes isel.Slots
	offsetInputs  [2]bool // whether any input, smooth or linear, is evaluated at a place that the shader gives
	indexes       bool    // whether it chooses any resource as it runs
	writesImages  bool

	role           abi.Role
	in, out, patch abi.Layout
	domain         ir.Primitive
	next           *stage
}

var roles = [ir.NumStages]abi.Role{ir.TessControl: abi.HS, ir.Geometry: abi.GS, ir.Fragment: abi.PS, ir.Compute: abi.CS}

func (p *pipeline) link(program *ir.Program) {
	var before *stage
	for shader := range program.Shaders() {
		s := &p[shader.Stage]
		*s = stage{shader: shader, f: shader.Entry(), uses: shader.Entry().Uses(), role: roles[shader.Stage], domain: shader.InputPrimitive}
		if s.survey(); before != nil {
			before.next = s
		}
		if ir.Vertex < shader.Stage && shader.Stage < ir.Fragment {
			s.follow(before)
		}
		before = s
	}
}

// follow lays out the memory through which a stage gets its vertices, and any that it writes for itself.
func (s *stage) follow(before *stage) {
	slots := s.reads
	if before != nil {
		slots.Join(&before.writes)
	}
	s.in, s.patch = slots.Split()
	switch s.role {
	case abi.HS:
		s.writes[ir.SlotTessOuter], s.writes[ir.SlotTessInner], s.domain = 0xf, 0xf, ir.Quads
		s.out, s.patch = s.writes.Split()
	case abi.GS:
		s.writes[ir.SlotVertexFlags] = 0
		s.out, _ = s.writes.Split()
	}
	switch {
	case before == nil:
	case before.role != abi.HS: // without a control shader, a driver supplies one that copies the vertices
		before.out, before.role = s.in, pick.If(s.role == abi.GS, abi.ES, abi.LS)
	case s.role != abi.GS:
		before.out, before.patch, before.domain = s.in, s.patch, s.domain
	}
}

func (s *stage) survey() {
	for v := ir.Value(1); v < s.f.End(); v++ {
		in := s.f.Inst(v)
		if in.Op < ir.OpLoadMem || in.Op > ir.OpImageAtomic || !s.uses.Live(v) {
			continue
		}
		switch in.Op {
		case ir.OpLoadInput:
			if s.reads.Add(in); in.Imm.IO().Sampling >= ir.AtSample {
				s.offsetInputs[in.Imm.IO().Interp/ir.NoPerspective] = true
			}
		case ir.OpStoreOutput, ir.OpLoadOutput:
			s.writes.Add(in)
		default:
			s.writesImages = s.writesImages || in.Op >= ir.OpImageStore
			isAddress := in.Op <= ir.OpAtomicMem && in.Imm.Access().Mode == ir.Global
			s.indexes = s.indexes || !isAddress && s.f.Op(s.f.Args(v)[0]) > ir.OpConst
		}
	}
}
