package r600

import (
	"cmp"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// A resource is something to bind, which the shader may choose as it runs.
type resource struct {
	view   abi.View
	stride uint16
	which  operand
	kind   ir.ResourceKind // of all that it may be, if which is no literal
	// ofDriver marks one that is not among the program's, and so never chosen.
	ofDriver bool
}

func driverResource(view abi.View, stride uint16) resource {
	return resource{view: view, stride: stride, which: number(0), ofDriver: true}
}

// resource returns the one that a value names.
func (s *selector) resource(v ir.Value, view abi.View, kind ir.ResourceKind) resource {
	r := resource{view: view, which: s.value(v), kind: kind}
	if r.which.kind == literal && int(r.which.value) < len(s.program.Resources) {
		r.kind = s.program.Resources[r.which.value].Kind
	}
	return r
}

// bindKind binds all the resources of a kind side by side. It returns the number of the first, and which that is.
func (s *selector) bindKind(table *[]abi.Binding, r resource) (number uint8, first int) {
	run := s.kindRun[:0]
	all := s.program.Resources
	first = max(slices.IndexFunc(all, func(other ir.Resource) bool { return other.Kind == r.kind }), 0)
	end := len(all)
	for end > first+1 && all[end-1].Kind != r.kind {
		end--
	}
	for i := first; i < end; i++ {
		run = append(run, abi.Binding{View: r.view, Stride: r.stride, Resource: uint32(i)})
	}
	s.kindRun = run
	for i := 0; i+len(run) <= len(*table); i++ {
		if slices.Equal((*table)[i:i+len(run)], run) {
			return uint8(i), first
		}
	}
	*table = append(*table, run...)
	return uint8(len(*table) - len(run)), first
}

// bind returns the number of a resource in a table. If the shader chooses it, it loads an index register, and
// the instruction that uses that must come next.
func (s *selector) bind(table *[]abi.Binding, r resource, register isa.Index) (uint8, isa.Index) {
	known, scarce := r.which.kind == literal, table != &s.state.Resources
	if known && (!s.indexes || !scarce || r.ofDriver) { // or else it may be bound with its kind too
		return uint8(reuse.IndexOrAppend(table, abi.Binding{View: r.view, Stride: r.stride, Resource: r.which.value})), isa.NoIndex
	}
	number, first := s.bindKind(table, r)
	if known {
		return number + uint8(int(r.which.value)-first), isa.NoIndex
	}
	if register != isa.NoIndex {
		s.into(isa.OpMova, operand{}, s.plus(r.which, -first), operand{}, operand{})
		s.last().Traits = mach.Writes
		s.thenNext(isa.OpSetIndex0+isa.Op(register-isa.Index0), operand{}, operand{})
	}
	return number, max(register, isa.Index0)
}

// constant returns a dword of a buffer as an operand, if the constant cache can reach it.
func (s *selector) constant(b abi.Binding, offset uint32) (operand, bool) {
	// The last bank is kept for the driver's values.
	if offset >= abi.MaxBankBytes || len(s.state.Banks) >= abi.MaxBanks-1 && b.View != abi.DriverValues && !slices.Contains(s.state.Banks, b) {
		return operand{}, false
	}
	return operand{kind: uniform, value: uint32(reuse.IndexOrAppend(&s.state.Banks, b))<<bankShift | offset/16, channel: uint8(offset / 4 % 4)}, true
}

func (s *selector) driverValue(v abi.Value) operand {
	i := reuse.IndexOrAppend(&s.state.Values, v)
	o, _ := s.constant(abi.Binding{View: abi.DriverValues}, 4*uint32(i))
	return o
}

// driverTable returns the lanes of one of so many values of a kind, chosen as the shader runs.
func (s *selector) driverTable(kind abi.ValueKind, count, lanes int, index operand) [4]operand {
	var table []abi.Value
	for i := range count * lanes {
		table = append(table, abi.Value{Kind: kind, Of: uint32(i / lanes), Lane: uint8(i % lanes)})
	}
	first := len(s.state.Values)
	for i := range first - len(table) + 1 {
		if slices.Equal(s.state.Values[i:i+len(table)], table) {
			first = i
		}
	}
	if first == len(s.state.Values) {
		s.state.Values = append(s.state.Values, table...)
	}
	return s.fetchWords(driverResource(abi.DriverValues, uint16(4*lanes)), index, 4*first, lanes, 0)
}

// unsizedCounterBytes is the room for a buffer of atomic counters whose size the source does not give.
const unsizedCounterBytes = abi.MaxGlobalBytes / 16

// counters returns where a buffer of atomic counters is in the global data share.
func (s *selector) counters(resource uint32) int {
	var end uint32
	for _, c := range s.state.Counters {
		if end = c.Offset + c.Bytes; c.Resource == resource {
			return int(c.Offset)
		}
	}
	bytes := cmp.Or(s.program.Resources[resource].Size, unsizedCounterBytes)
	if s.state.Counters = append(s.state.Counters, abi.Counters{Resource: resource, Offset: end, Bytes: bytes}); end+bytes > abi.MaxGlobalBytes {
		s.Lacks("more atomic counters than the global data share holds")
	}
	return int(end)
}

func (s *selector) startState() {
	old := &s.state
	s.state = abi.State{
		Stage: s.shader.Stage, Role: s.role, Execution: s.shader.Execution, In: s.in, Out: s.out, Patch: s.patch,
		SharedBytes: int(s.shader.SharedSize), Scratch: int(s.shader.ScratchSize) / 4,
		Inputs: old.Inputs[:0], Params: old.Params[:0], Exports: old.Exports[:0], Banks: old.Banks[:0], Resources: old.Resources[:0],
		Samplers: old.Samplers[:0], Targets: old.Targets[:0], Counters: old.Counters[:0], Values: old.Values[:0],
	}
	s.state.InputPrimitive = s.domain
}

func (s *selector) checkLimits() {
	state := &s.state
	switch {
	case len(state.Resources) > abi.MaxResources || len(state.Samplers) > abi.MaxSamplers:
		s.Lacks("more textures, buffers or samplers than a stage can have")
	case len(state.Targets) > 0 && state.Role < abi.PS:
		s.Lacks("writes to buffers and images before the rasterizer")
	case state.FirstTarget+len(state.Targets) > abi.MaxTargets:
		s.Lacks("more than 12 render targets, images and buffers that are written")
	case state.SharedBytes > abi.MaxSharedBytes:
		s.Lacks("more than 32 KiB of shared memory")
	case s.shader.ScratchSize > 4*(isa.MaxArraySize+1):
		s.Lacks("more than 16 KiB of private arrays")
	case s.shader.GroupInvocations() > abi.MaxGroup:
		s.Lacks("workgroups of more than 1,024 invocations")
	}
}

// finishState returns the state, which shares no memory with the selector.
func (s *selector) finishState() abi.State {
	state := s.state
	state.Inputs, state.Params, state.Exports = reuse.Cloned(state.Inputs), reuse.Cloned(state.Params), reuse.Cloned(state.Exports)
	state.Counters, state.Values, state.Captures = reuse.Cloned(state.Counters), reuse.Cloned(state.Values), reuse.Cloned(state.Captures)
	state.ConstantData = reuse.Cloned(s.shader.ConstantData)
	all := slices.Concat(state.Banks, state.Resources, state.Samplers, state.Targets)
	for _, table := range [...]*[]abi.Binding{&state.Banks, &state.Resources, &state.Samplers, &state.Targets} {
		n := len(*table)
		*table, all = all[:n:n], all[n:]
	}
	return state
}
