package rogue

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
)

// A survey is what one walk over a shader tells selection in advance.
type survey struct {
	program *ir.Program
	shader  *ir.Shader
	f       *ir.Func
	uses    *ir.Uses
	ranges  ir.Ranges
	used    isel.UsedLanes

	reads, writes isel.Slots
	interp        [ir.SlotPatch][4]ir.Interpolation
	uniforms      isel.Uniforms
	uploads       []isel.Range

	waits     bool // for the rest of its workgroup
	exchanges bool // values within a subgroup
}

// Uploads are counted in vec4s. They leave half of the shared registers to descriptors and literals.
const (
	uploadBytes  = 16
	maxUploads   = 16
	uploadRoom   = 4 * abi.MaxShared / 2 / uploadBytes
	maxUploadGap = 4
)

func (s *survey) run(program *ir.Program, shader *ir.Shader) error {
	if stage := shader.Stage; stage != ir.Vertex && stage != ir.Fragment && stage != ir.Compute {
		return ir.Unsupportedf("%s shaders", pick.If(stage == ir.Geometry, "geometry", "tessellation"))
	}
	f := shader.Entry()
	s.program, s.shader, s.f, s.uses = program, shader, f, f.Uses()
	s.used.Reset(f)
	s.reads, s.writes, s.waits, s.exchanges = isel.Slots{}, isel.Slots{}, false, false
	s.uniforms.Reset()
	s.ranges.Reset(f)
	for v := ir.Value(1); v < f.End(); v++ {
		if in := f.Inst(v); s.uses.Live(v) && !in.Op.Is(ir.PerLane|ir.Floating) {
			s.note(v, in)
		}
	}
	s.uploads = s.uniforms.Choose(maxUploads, max(uploadRoom-len(program.Resources), 0), maxUploadGap)
	switch {
	case s.writes.Has(ir.SlotStencil):
		return ir.Unsupportedf("writing the stencil reference")
	case s.exchanges && shader.Stage != ir.Compute:
		return ir.Unsupportedf("subgroup operations outside compute shaders")
	}
	return nil
}

func (s *survey) note(v ir.Value, in *ir.Inst) {
	switch in.Op {
	case ir.OpLoadInput:
		io := in.Imm.IO()
		s.reads.Add(in)
		s.interp[io.Slot%ir.SlotPatch][io.Component] = io.Interp
	case ir.OpStoreOutput:
		s.writes.Add(in)
	case ir.OpLoadMem:
		s.noteUniform(in)
	case ir.OpBarrier:
		s.waits = s.waits || in.Imm.Barrier().Wait
	case ir.OpBallot, ir.OpVoteAny, ir.OpVoteAll, ir.OpReadFirst, ir.OpShuffle:
		s.exchanges = true
	}
	s.used.Note(v)
}

// noteUniform asks for what a load reads to be uploaded, or if its offset is not known, for the whole buffer.
func (s *survey) noteUniform(load *ir.Inst) {
	buffer, size, ok := s.uniformBuffer(load)
	switch base, offset := isel.SplitSum(s.f, load.Arg(1)); {
	case !ok:
	case base == ir.None && offset >= 0 && buffer != abi.ConstantBuffer:
		s.uniforms.Want(buffer, offset/uploadBytes, (offset+4*load.Type.Lanes()-1)/uploadBytes)
	case base != ir.None && 0 < size && size <= uploadRoom*uploadBytes*7/8:
		s.uniforms.Want(buffer, 0, (size-1)/uploadBytes)
	}
}

// uniformBuffer returns the resource and the size of the buffer that a load reads, if it is known and read-only.
func (s *survey) uniformBuffer(load *ir.Inst) (resource uint32, size int, ok bool) {
	mode := load.Imm.Access().Mode
	if mode == ir.Constant {
		return abi.ConstantBuffer, len(s.shader.ConstantData), true
	}
	index, known := s.f.Const(load.Arg(0))
	if !known || mode != ir.Uniform || index >= uint64(len(s.program.Resources)) {
		return 0, 0, false
	}
	return uint32(index), int(s.program.Resources[index].Size), true
}

// sole returns the instruction of a value if it has a given op, and only one use.
func (s *survey) sole(v ir.Value, op ir.Op) *ir.Inst {
	if in := s.f.Inst(v); in.Op == op && s.uses.Count(v) == 1 {
		return in
	}
	return nil
}
