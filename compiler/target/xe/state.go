package xe

import (
	"encoding/binary"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// A pipeline is the stages of one program, and the part of their state that they must agree on.
type pipeline struct {
	program *ir.Program
	surveys [ir.NumStages]survey
	states  [ir.NumStages]abi.State
}

func (p *pipeline) link(program *ir.Program) error {
	p.program = program
	var stages [ir.NumStages]*survey
	present := stages[:0]
	for shader := range program.Shaders() {
		s, state := &p.surveys[shader.Stage], &p.states[shader.Stage]
		if err := s.take(shader); err != nil {
			return err
		}
		present = append(present, s)
		*state = abi.State{
			Stage: shader.Stage, Execution: shader.Execution, SharedBytes: int(shader.SharedSize),
			Push: state.Push[:0], Surfaces: state.Surfaces, Samplers: state.Samplers, Params: state.Params, Elements: state.Elements[:0],
		}
	}
	var before *abi.State
	for i, s := range present {
		state := &p.states[s.shader.Stage]
		var next *survey
		if i+1 < len(present) {
			next = present[i+1]
		}
		if err := layOutInputs(state, s, before); err != nil {
			return err
		}
		if state.Stage < ir.Fragment {
			layOutOutputs(state, s, next)
		}
		p.pushConstants(state, s)
		before = state
	}
	return nil
}

func layOutInputs(state *abi.State, s *survey, before *abi.State) error {
	switch {
	case state.Stage == ir.Vertex:
		return listElements(state, s)
	case state.Stage == ir.Fragment:
		return layOutAttributes(state, s, before)
	case before != nil:
		state.In, state.Patch = before.Out, before.Patch
	default:
		addSlots(state, &state.In, &s.reads)
	}
	switch {
	case state.Stage == ir.TessControl:
		state.PatchVertices = abi.MaxPatchVertices
	case state.Stage == ir.Geometry && state.Invocations <= 1:
		state.ReadLength = min((state.In.Slots+1)/2, maxPushedVertexRegs/(8*state.InputPrimitive.Vertices()))
	}
	return nil
}

func listElements(state *abi.State, s *survey) error {
	for slot, read := range s.reads {
		if read != 0 {
			state.Elements = append(state.Elements, abi.Element(slot))
		}
	}
	if len(state.Elements) == 0 || s.readsSystemValue(ir.SysVertexID, ir.SysInstanceID, ir.SysFirstVertex, ir.SysBaseVertex, ir.SysBaseInstance) {
		state.Elements = append(state.Elements, abi.VertexValues)
	}
	if s.readsSystemValue(ir.SysDrawID, ir.SysBaseVertex) {
		state.Elements = append(state.Elements, abi.DrawValues)
	}
	if len(state.Elements) > abi.MaxElements {
		return ir.Unsupportedf("more vertex inputs than the vertex fetcher has")
	}
	return nil
}

func layOutAttributes(state *abi.State, s *survey, before *abi.State) error {
	reads := s.reads
	// The thread's own header has these too, but clamped, and a shader must see what was written.
	readsHeader := reads.Has(ir.SlotLayer) || reads.Has(ir.SlotViewport)
	if readsHeader {
		state.In.AddHeader()
		reads[ir.SlotLayer], reads[ir.SlotViewport] = 0, 0
	}
	distances := state.Execution
	if before != nil {
		distances = before.Execution
	}
	if slices.Max(reads[ir.SlotClipDistance:ir.SlotLayer]) != 0 {
		state.In.AddDistances(int(distances.ClipDistances), int(distances.CullDistances))
		clear(reads[ir.SlotClipDistance:ir.SlotLayer])
	}
	if state.In.Slots+reads.Count() > abi.MaxSwizzled && before != nil {
		if state.In = before.Out; !readsHeader {
			state.Fragment.FirstSlot = 2
		}
	}
	addSlots(state, &state.In, &reads)
	if state.In.Slots-state.Fragment.FirstSlot > abi.MaxAttributes {
		return ir.Unsupportedf("more fragment inputs than attribute setup has")
	}
	return nil
}

func layOutOutputs(state *abi.State, s *survey, next *survey) {
	slots := s.writes
	switch {
	case next != nil && next.shader.Stage != ir.Fragment:
		// What the next stage indexes must be contiguous, written or not.
		slots.Join(&next.reads)
	case state.Stage != ir.TessControl:
		state.Out.AddHeader()
		state.Out.AddDistances(int(state.ClipDistances), int(state.CullDistances))
		clear(slots[ir.SlotClipDistance:ir.SlotLayer])
	}
	addSlots(state, &state.Out, &slots)
	if state.Stage == ir.TessControl {
		if state.InputPrimitive = ir.Quads; next != nil && next.shader.Stage == ir.TessEval {
			state.InputPrimitive = next.shader.InputPrimitive
		}
	}
}

func addSlots(state *abi.State, perVertex *abi.Layout, slots *isel.Slots) {
	for slot := range ir.NumSlots {
		switch {
		case !slots.Has(slot):
		case slot >= ir.SlotPatch:
			state.Patch.Add(slot)
		case !slot.IsPerPatch():
			perVertex.Add(slot)
		}
	}
}

// minWorkingRegs is what pushed uniforms must leave free.
const minWorkingRegs = 40

// pushConstants chooses the uniforms to push. It leaves a range and registers for the literals,
// and for the driver's values if the shader may want those.
func (p *pipeline) pushConstants(state *abi.State, s *survey) {
	ranges, reserved := abi.MaxPushRanges-1, maxLiterals/8+1
	if s.readsSystemValue(ir.SysViewIndex, ir.SysPatchVertices, ir.SysFramebufferSize, ir.SysBlendEquation, ir.SysNumWorkgroups, ir.SysWorkgroupSize) {
		ranges, reserved = ranges-1, reserved+1
	}
	state.SIMD = 8
	regs := min(abi.MaxPushRegs, isa.NumRegs-minWorkingRegs-state.Payload().Regs) - reserved
	state.Push = s.choosePushRanges(state.Push, p.program.Resources, ranges, regs)
}

// pushExtras adds to the state the driver's values and the literals that selection asked for.
// The literals follow the shader's own constant data.
func (s *selector) pushExtras() {
	state := &s.state
	if n := len(state.Params); n > 0 {
		state.Push = append(state.Push, abi.PushRange{Buffer: abi.Surface{Kind: abi.ParamBuffer}, Regs: (n + 7) / 8})
	}
	s.constantData = append(s.constantData[:0], s.shader.ConstantData...)
	if n := len(s.literals); n > 0 {
		s.constantData = append(s.constantData, make([]byte, -len(s.constantData)&(isa.RegBytes-1))...)
		start := len(s.constantData) / isa.RegBytes
		state.Push = append(state.Push, abi.PushRange{Buffer: abi.Surface{Kind: abi.ConstantBuffer}, Start: start, Regs: (n + 7) / 8})
		for _, literal := range s.literals {
			s.constantData = binary.LittleEndian.AppendUint32(s.constantData, literal)
		}
	}
	state.ConstantData = s.constantData
}

// detached returns a copy of a state that shares no memory with it.
func detached(s *abi.State) abi.State {
	c := *s
	c.Push, c.Surfaces, c.Samplers = reuse.Cloned(s.Push), reuse.Cloned(s.Surfaces), reuse.Cloned(s.Samplers)
	c.Params, c.Elements, c.ConstantData = reuse.Cloned(s.Params), reuse.Cloned(s.Elements), reuse.Cloned(s.ConstantData)
	return c
}
