package adreno

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
)

// A pipeline is the stages of one program.
type pipeline struct {
	program *ir.Program
	stages  [ir.NumStages]stage
	// The stages share the constants. These are the vec4s left, and the stages yet to take theirs.
	consts, waiting int
}

// A stage is what one walk over a shader tells selection, and the other stages, in advance.
type stage struct {
	shader *ir.Shader
	f      *ir.Func
	uses   *ir.Uses
	used   isel.UsedLanes
	wide   []bool // by value: whether it has any use but to be narrowed to 16 bits

	reads, writes isel.Slots
	offsetInputs  [2]bool  // whether any input, smooth or linear, is evaluated at a place that the shader gives
	lastLoop      ir.Value // where the last one ends
	firstKill     ir.Value
	branchStack   int
	divergence    ir.Divergence
	seesSubgroup  bool // whether anything depends on which fibers share a wave
	needsPlace    bool // whether a fiber must know its place in that

	in, out, patch abi.Layout
	domain         ir.Primitive
	chained        bool
	feeds          ir.Stage // the stage that it is chained to
}

func (p *pipeline) link(program *ir.Program) error {
	p.program, p.consts, p.waiting = program, abi.PipelineConsts, 0
	var before *stage
	for shader := range program.Shaders() {
		s := &p.stages[shader.Stage]
		if err := s.survey(shader); err != nil {
			return err
		}
		s.in, s.out, s.patch, s.domain, s.chained = nil, nil, nil, shader.InputPrimitive, false
		switch shader.Stage {
		case ir.TessControl, ir.TessEval, ir.Geometry:
			s.follow(before)
		case ir.Compute:
			p.consts = abi.ComputeConsts
		}
		before, p.waiting = s, p.waiting+1
	}
	return nil
}

// follow lays out the memory through which a stage gets its vertices.
func (s *stage) follow(before *stage) {
	slots := s.reads
	if before != nil {
		slots.Join(&before.writes)
	}
	s.in, s.patch = slots.Split()
	if s.shader.Stage == ir.TessControl {
		s.out, s.patch = s.writes.Split()
		s.domain = ir.Quads
	}
	switch {
	case before == nil:
	case before.shader.Stage != ir.TessControl:
		// Without a control shader, a driver supplies one that copies the vertices.
		before.out, before.chained, before.feeds = s.in, true, s.shader.Stage
	case s.shader.Stage == ir.TessEval:
		before.out, before.patch, before.domain = s.in, s.patch, s.domain
	}
}

// constsPerLaterStage is what a stage leaves for each of those after it.
const constsPerLaterStage = 100

// constRoom returns the vec4s of constants that the next stage may take.
func (p *pipeline) constRoom() int { return p.consts - (p.waiting-1)*constsPerLaterStage }

func (p *pipeline) spendConsts(n int) { p.consts, p.waiting = p.consts-n, p.waiting-1 }

func (s *stage) survey(shader *ir.Shader) error {
	f := shader.Entry()
	s.shader, s.f, s.wide = shader, f, reuse.Zeroed(s.wide, int(f.End()))
	s.used.Reset(f)
	s.reads, s.writes, s.offsetInputs, s.lastLoop, s.firstKill = isel.Slots{}, isel.Slots{}, [2]bool{}, ir.None, ir.None
	s.uses, s.seesSubgroup, s.needsPlace = f.Uses(), false, false
	for v := ir.Value(1); v < f.End(); v++ {
		in := f.Inst(v)
		if !s.uses.Live(v) {
			continue
		}
		if bits := in.Type.Bits(); bits == 8 || bits == 64 {
			return ir.Unsupportedf("%v arithmetic", in.Type.Scalar())
		}
		if !in.Op.Is(ir.PerLane | ir.Floating) {
			s.note(v, in)
		}
	}
	if f.Has(ir.OpF2F) {
		s.findWide()
	}
	if s.branchStack = pick.If(s.seesSubgroup, 2, 0); f.Has(ir.OpIf) {
		s.divergence.Compute(f)
		s.branchStack += s.waitingPlaces(f.Body())
	}
	switch {
	case shader.Stage == ir.Geometry && s.seesSubgroup:
		return ir.Unsupportedf("subgroup operations in a geometry shader, which runs once for each vertex")
	case shader.SharedSize > abi.MaxSharedBytes:
		return ir.Unsupportedf("more than 32 KiB of shared memory")
	case shader.Stage == ir.Geometry && shader.OutputVertices > abi.MaxOutputVertices:
		return ir.Unsupportedf("more than %d vertices from a geometry shader", abi.MaxOutputVertices)
	case shader.Stage == ir.Compute && shader.GroupInvocations() > abi.MaxGroup:
		return ir.Unsupportedf("workgroups of more than %d invocations", abi.MaxGroup)
	}
	return nil
}

func (s *stage) note(v ir.Value, in *ir.Inst) {
	switch in.Op {
	case ir.OpLoadInput:
		if s.reads.Add(in); in.Imm.IO().Sampling >= ir.AtSample {
			s.offsetInputs[in.Imm.IO().Interp/ir.NoPerspective] = true
		}
	case ir.OpStoreOutput, ir.OpLoadOutput:
		s.writes.Add(in)
	case ir.OpLoop:
		s.lastLoop = max(s.lastLoop, s.f.Next(v))
	case ir.OpDiscard, ir.OpDemote:
		if s.firstKill == ir.None {
			s.firstKill = v
		}
	case ir.OpBallot, ir.OpVoteAny, ir.OpVoteAll, ir.OpReadFirst, ir.OpShuffle:
		s.seesSubgroup, s.needsPlace = true, s.needsPlace || in.Op == ir.OpShuffle
	case ir.OpSystemValue:
		value := ir.SystemValue(in.Imm)
		s.seesSubgroup = s.seesSubgroup || ir.SysSubgroupSize <= value && value <= ir.SysNumSubgroups
		s.needsPlace = s.needsPlace || value == ir.SysSubgroupInvocation
	}
	s.used.Note(v)
}

// waitingPlaces returns at how many places fibers may be waiting at once, while others run a span.
func (s *stage) waitingPlaces(span ir.Span) (most int) {
	for v := span.First; v < span.End; v = s.f.Next(v) {
		parted := pick.If(s.divergence.HasUniformControl(v), 0, 1)
		switch s.f.Op(v) {
		case ir.OpIf: // at the end, and during the first arm at the second
			n := s.f.If(v)
			hasElse := n.Else().End-n.Else().First > 1
			most = max(most, s.waitingPlaces(n.Then())+pick.If(hasElse, 2, 1)*parted, s.waitingPlaces(n.Else())+parted)
		case ir.OpLoop: // after it, and at the jump back
			most = max(most, s.waitingPlaces(s.f.Loop(v).Body())+2*parted)
		}
	}
	return most
}

func (s *stage) findWide() {
	for v := s.f.End() - 1; v > ir.None; v-- {
		in := s.f.Inst(v)
		narrows := in.Op == ir.OpF2F && in.Type == ir.F16 || in.Op == ir.OpSwizzle && in.Type.Lanes() == 1 && !s.wide[v]
		for _, arg := range s.f.Args(v) {
			s.wide[arg] = s.wide[arg] || !narrows
		}
	}
}

// resultType returns the type in which to read a varying or a texel, which the hardware can narrow.
func (s *stage) resultType(v ir.Value) ir.Type {
	if t := s.f.Type(v); t.Scalar() != ir.F32 || s.wide[v] || !s.f.Has(ir.OpF2F) {
		return t
	}
	return ir.F16
}

// usedLanes returns a bit for each lane of v that is used.
func (s *stage) usedLanes(v ir.Value) uint8 { return uint8(s.used.Of(v)) }

// dropVaryings removes the outputs that binning has no use for, and reports whether there were any.
func (s *stage) dropVaryings(program *ir.Program) (dropped bool) {
	for v := range s.f.End() {
		in := s.f.Inst(v)
		if in.Op != ir.OpStoreOutput {
			continue
		}
		slot := in.Imm.IO().Slot
		if slot > ir.SlotClipVertex && !slices.ContainsFunc(program.Captures, func(c ir.Capture) bool { return c.Slot == slot }) {
			s.f.Drop(v)
			dropped = true
		}
	}
	return dropped && s.survey(s.shader) == nil
}
