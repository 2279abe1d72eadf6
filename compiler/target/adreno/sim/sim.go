// Package sim executes machine code for the Adreno 630. It sees what a GPU sees, the bytes of each
// shader and the state that a driver programs, and knows nothing of how they were compiled.
//
// It refuses a shader that breaks a rule for operands or has a hazard on any path. It then runs one
// instruction at a time, to completion, and fails on what hardware would get wrong in silence:
//
//   - arithmetic, a branch or an address that uses an unwritten register in an active fiber;
//   - a register or a constant beyond those that the state declares;
//   - fibers that meet at an instruction without (jp);
//   - a varying that is read after (ei);
//   - a binning variant that disagrees with its vertex shader.
//
// Moving an unwritten value is no fault, and leaves the destination unwritten in turn. An output
// that is left so reads as zero.
//
// Arithmetic rounds to nearest even and flushes 32-bit denormals, and a multiply-add rounds twice.
// Special functions are correctly rounded, which the hardware's are not. Every wave has 64 fibers.
package sim

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
)

// A shader is a checked and decoded binary.
type shader struct {
	*abi.State
	insts []isa.Inst
}

// A machine runs the shaders of one program.
type machine struct {
	shaders [ir.NumStages]*shader
	binning *shader
	batch
	waves []*wave
}

// A batch is what the waves of one call have in common.
type batch struct {
	*shader
	env         *gpu.Env
	consts      []uint32
	hasPreamble bool // whether it has run
	strayed     bool // whether an index left its array, and read whatever else this variant has among its constants

	// What the driver's values come from.
	primitiveStride, patchStride, patchVertices int
	group                                       gpu.Workgroup

	local, patches, factors gpu.Buffer
	setup                   *gpu.Setup
}

// New returns an executor for a program, given one binary for each of its stages, and perhaps a binning variant.
func New(binaries []target.Binary) (gpu.Executor, error) {
	m, consts := new(machine), 0
	err := simt.Load(binaries, func(code []byte, state *abi.State) error {
		s, err := newShader(code, state)
		switch {
		case err != nil:
		case !state.Binning:
			m.shaders[state.Stage], consts = s, consts+state.Consts
		case !slices.ContainsFunc(s.insts, writesMemory): // a driver does without binning for those that do
			m.binning = s
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if consts > abi.PipelineConsts {
		return nil, fmt.Errorf("the stages have %d constants between them", consts)
	}
	return m, m.checkLinks()
}

func writesMemory(in isa.Inst) bool {
	return in.Op == isa.OpStib || in.Op == isa.OpStg || in.Op.Is(isa.Atomic)
}

func newShader(code []byte, state *abi.State) (*shader, error) {
	insts, err := isa.DecodeAll(code)
	if err != nil {
		return nil, err
	}
	return &shader{state, insts}, errors.Join(checkState(state), isa.Validate(insts), isa.CheckHazards(insts, state.Boundary(isa.Boundary{})))
}

// checkState reports state that a driver could not program.
func checkState(s *abi.State) error {
	var problem string
	switch {
	case s.Regs > s.RegsFor(2):
		problem = "too many registers"
	case s.Stage == ir.Compute && (s.Consts > abi.ComputeConsts || s.SharedBytes > abi.MaxSharedBytes || s.Regs > s.RegsFor(s.GroupWaves())):
		problem = "more than a workgroup can have"
	case len(s.Uploads) > abi.MaxUploads || s.LinkedOutputs() > abi.MaxOutputs || len(s.Prefetches) > abi.MaxPrefetches:
		problem = "too many uploads, outputs or prefetches"
	case s.FirstValue+len(s.Values) > 4*s.Consts || slices.ContainsFunc(s.Uploads, func(u abi.Upload) bool { return u.Const+u.Bytes/4 > 4*s.Consts }):
		problem = "constants beyond its own"
	case slices.ContainsFunc(s.Prefetches, func(p abi.Prefetch) bool { return p.Dst.Value > abi.MaxPrefetchReg }):
		problem = "a prefetch into a high register"
	case len(s.Prefetches) > 0 && !slices.Contains(s.Inputs, abi.Input{Kind: abi.Barycentrics, Mask: 0b11, Reg: isa.R(0)}):
		problem = "a prefetch without barycentrics in r0.x"
	default:
		return nil
	}
	return fmt.Errorf("the state has %s:\n%s", problem, s)
}

// checkLinks reports whether a stage would miss what the one before it leaves in memory. Data
// travels between them by slot here, so such a fault would not show otherwise.
func (m *machine) checkLinks() error {
	var from *shader
	for _, to := range m.shaders[:ir.Fragment] {
		if to == nil {
			continue
		}
		if from != nil && (!slices.Equal(from.Out, to.In) || from.Chained == (from.Stage == ir.TessControl) ||
			from.Stage == ir.TessControl && (!slices.Equal(from.Patch, to.Patch) || from.InputPrimitive != to.InputPrimitive)) {
			return fmt.Errorf("the %s and %s shaders lay out their vertices differently", from.Stage, to.Stage)
		}
		from = to
	}
	return nil
}

// SubgroupSize implements [gpu.Executor].
func (m *machine) SubgroupSize(ir.Stage) int { return waveSize }

// begin writes a shader's constants for a batch.
func (m *machine) begin(s *shader, env *gpu.Env) {
	m.shader, m.env, m.hasPreamble, m.strayed = s, env, false, false
	m.consts = slices.Grow(m.consts[:0], 4*s.Consts)[:4*s.Consts]
	for i := range m.consts {
		m.consts[i] = junk
	}
	for _, u := range s.Uploads {
		buffer := m.buffer(u.Descriptor)
		for i := range u.Bytes / 4 {
			m.consts[u.Const+i] = uint32(buffer.Load(uint32(u.Offset+4*i), 4))
		}
	}
	for i, v := range s.Values {
		m.consts[s.FirstValue+i] = m.driverValue(v)
	}
}

// junk stands for whatever was there before.
const junk = 0x7badf00d

// driverMemory, plus their kind of value, is the high half of the addresses of the buffers for patches.
const driverMemory = 1 << 16

func (b *batch) driverValue(v abi.Value) uint32 {
	switch v.Kind {
	case abi.Literal:
		return v.Bits
	case abi.PrimitiveStride:
		return uint32(b.primitiveStride)
	case abi.PatchStride:
		return uint32(b.patchStride)
	case abi.PatchBuffer, abi.FactorBuffer:
		return [...]uint32{0, driverMemory + uint32(v.Kind)}[v.Lane]
	}
	if value := ir.SystemValue(v.Bits); value != ir.SysPatchVertices {
		return b.group.SystemValue(b.env, value, int(v.Lane))
	}
	return uint32(b.patchVertices)
}

func (b *batch) buffer(descriptor uint32) gpu.Buffer {
	if int(descriptor) == b.ConstantDescriptor() {
		return b.ConstantData
	}
	return b.env.Resources.At(descriptor).Buffer
}

// spawn returns wave i of a group, ready to run with so many fibers. Input gives each fiber's inputs.
func (m *machine) spawn(i, fibers int, input func(in *abi.Input, fiber int) gpu.Vec4) *wave {
	if i == len(m.waves) {
		m.waves = append(m.waves, &wave{batch: &m.batch})
	}
	w := m.waves[i]
	w.reset(fibers)
	for j := range m.Inputs {
		in := &m.Inputs[j]
		w.storeVectors(in.Reg, in.Mask, func(fiber int) gpu.Vec4 { return input(in, fiber) })
	}
	return w
}

// run runs the first n waves to their ends, each from one barrier to the next in turn.
func (m *machine) run(n int) error {
	err := simt.TakeTurns(m.waves[:n], func(w *wave) (bool, error) {
		err := w.run()
		return w.ended, err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", m.Stage, err)
	}
	return nil
}

// outputs hands over a fiber's outputs.
func (w *wave) outputs(fiber int, place func(ir.Slot) *gpu.Vec4) {
	for _, out := range w.Outputs {
		to := place(out.Slot)
		for mask := out.Mask; mask != 0; mask &= mask - 1 {
			i := bits.TrailingZeros8(mask)
			value, written := w.peek(out.Reg.Value+int32(i), out.Reg.Has(isa.Half), fiber)
			if out.Reg.Has(isa.Half) {
				value = math.Float32bits(widen(value))
			}
			if written {
				to[i] = value
			}
		}
	}
}

// RunWorkgroup implements [gpu.Executor].
func (m *machine) RunWorkgroup(env *gpu.Env, group *gpu.Workgroup) error {
	m.group = *group
	m.begin(m.shaders[ir.Compute], env)
	m.local = reuse.Zeroed(m.local, m.SharedBytes+group.SharedBytes)
	waves := 0
	for first, all := 0, group.Invocations(); first < all; first, waves = first+waveSize, waves+1 {
		w := m.spawn(waves, min(waveSize, all-first), func(_ *abi.Input, fiber int) gpu.Vec4 { return group.LocalID(first + fiber) })
		w.storeVectors(isa.R(isa.FirstShared), 0b111, func(int) gpu.Vec4 { return gpu.Vec4{group.ID[0], group.ID[1], group.ID[2]} })
	}
	return m.run(waves)
}
