package rogue

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// interfaces holds where a shader's inputs are, and what it will hand over at its end.
type interfaces struct {
	firstInput   [ir.NumSlots]uint16 // the vertex input or the plane of each slot's first component
	stored       [ir.NumSlots][4]ir.Value
	dropped      ir.Value // the condition of the discard, if any
	sharedMemory isa.Reg  // its first coefficient
}

// begin lays out a stage's inputs.
func (s *selector) begin() {
	s.dropped = ir.None
	clear(s.stored[:])
	switch s.state.Stage {
	case ir.Vertex:
		for slot, mask := range s.reads {
			s.firstInput[slot] = uint16(len(s.state.VertexIn))
			for i := range bits.Len8(mask) {
				s.state.VertexIn = append(s.state.VertexIn, abi.Input{Component: abi.Component{Slot: ir.Slot(slot), Index: uint8(i)}})
			}
		}
	case ir.Fragment:
		s.beginFragment()
	default:
		s.beginCompute()
	}
}

func (s *selector) input(in *ir.Inst) operand {
	if io := in.Imm.IO(); s.state.Stage == ir.Vertex {
		return fixed(isa.VertexIn.At(int(s.firstInput[io.Slot]) + int(io.Component)))
	}
	return s.varying(in)
}

func (s *selector) vertexIn(in abi.Input) operand {
	return fixed(isa.VertexIn.At(reuse.IndexOrAppend(&s.state.VertexIn, in)))
}

func (s *selector) special(n int) operand { return s.inCell(fixed(isa.Special.At(n))) }

func (s *selector) systemValue(value ir.SystemValue, lane int) operand {
	switch value {
	case ir.SysVertexID, ir.SysInstanceID, ir.SysLocalIndex:
		return s.vertexIn(abi.Input{IsSystem: true, System: value})
	case ir.SysWorkgroupID:
		return fixed(isa.Coeff.At(lane))
	case ir.SysFragCoord, ir.SysFrontFacing, ir.SysSampleID, ir.SysSamplePosition, ir.SysSampleMaskIn:
		return s.pixelValue(value, lane)
	case ir.SysSubgroupSize:
		return number(abi.TaskSize)
	case ir.SysSubgroupInvocation:
		return s.special(isa.InstanceNumber)
	case ir.SysSubgroupID:
		return s.shift(isa.Right, s.localIndex(), number(5))
	case ir.SysNumSubgroups:
		if s.state.WorkgroupSize[0] != 0 {
			return number((s.state.GroupSize() + abi.TaskSize - 1) / abi.TaskSize)
		}
	}
	return s.block(abi.Block{Kind: abi.System, Count: 1, Resource: uint32(value), Detail: uint32(lane)})
}

// end selects the handing over of the outputs.
func (s *selector) end() {
	switch s.state.Stage {
	case ir.Vertex:
		s.endVertex()
	case ir.Fragment:
		s.endFragment()
	}
}

func (s *selector) endVertex() {
	var run []operand // that has yet to be written
	var room [isa.MaxRepeat]operand
	for slot := range ir.NumSlots {
		for i, v := range s.stored[slot] {
			if v == ir.None && slot != ir.SlotPosition {
				continue
			}
			if len(run) == cap(run) {
				s.writeOutputs(run)
				run = room[:0]
			}
			run, s.state.Outputs = append(run, s.maybe(v)), append(s.state.Outputs, abi.Component{Slot: slot, Index: uint8(i)})
		}
	}
	if s.writeOutputs(run); len(s.state.Outputs) > abi.MaxOutputs {
		s.Lacks("more outputs than a vertex holds")
	}
}

// writeOutputs writes the last outputs that the state lists. It has them computed in neighbouring cells
// where that needs no copy, so that one repeated group can write them.
func (s *selector) writeOutputs(values []operand) {
	neighbours := s.newCells(len(values))
	for i := range values {
		if values[i] = s.plain(values[i]); values[i].isCell() && !s.thrifty {
			s.MergeInto(values[i].ref, neighbours.ref.At(i))
		}
	}
	for i, o := range values {
		if o.isDefined() {
			s.message(isa.WriteVertex.Op().With(isa.VertexAddress, len(s.state.Outputs)-len(values)+i), o)
			s.ordered(mach.Writes)
		}
	}
}
