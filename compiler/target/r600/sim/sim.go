// Package sim executes machine code for Evergreen. It sees what a GPU sees, the bytes of each shader
// and the state that a driver programs, and knows nothing of how they were compiled.
//
// It refuses a program that [isa.Program.Check] refuses, or whose state is beyond the hardware. It then
// fails on the read of an unwritten register by any lane but a helper, on a resource that is not bound,
// on an index register that is not loaded, and on an export or a write that the state does not describe.
//
// Arithmetic rounds to nearest even and flushes 32-bit denormals, and MULADD and the dot products round
// at each step. Transcendental functions are correctly rounded, which the hardware's are not.
package sim

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// A shader is a checked and decoded binary.
type shader struct {
	*abi.State
	program isa.Program
}

// A machine runs the shaders of one program.
type machine struct {
	shaders [ir.NumStages]*shader
	batch
	waves []*wave
}

// A batch is what the waves of one call have in common.
type batch struct {
	*shader
	env   *gpu.Env
	setup *gpu.Setup
	group gpu.Workgroup
	patchLayout

	values, local, ring, factors gpu.Buffer
}

// New returns an executor for a program, given one binary for each of its stages.
func New(binaries []target.Binary) (gpu.Executor, error) {
	m := new(machine)
	err := simt.Load(binaries, func(code []byte, state *abi.State) error {
		program, err := isa.Decode(code)
		if err != nil {
			return err
		}
		m.shaders[state.Stage] = &shader{state, program}
		return errors.Join(checkState(state), program.Check(state.Allotment()))
	})
	if err != nil {
		return nil, err
	}
	return m, m.checkLinks()
}

// checkState reports state that a driver could not program.
func checkState(s *abi.State) error {
	var problem string
	switch {
	case s.Regs > isa.FirstTemp || s.Stack > isa.MaxStack || s.SharedBytes > abi.MaxSharedBytes:
		problem = "too many registers, or too much stack or shared memory"
	case len(s.Banks) > abi.MaxBanks || len(s.Resources) > abi.MaxResources || len(s.Samplers) > abi.MaxSamplers ||
		s.FirstTarget+len(s.Targets) > abi.MaxTargets || len(s.Params) > abi.MaxParams:
		problem = "too much bound"
	case len(s.Targets) > 0 && s.Role < abi.PS:
		problem = "random access targets before the rasterizer"
	case slices.ContainsFunc(s.Inputs, func(in abi.Input) bool { return int(in.Reg) >= s.Regs }):
		problem = "an input beyond its registers"
	default:
		return nil
	}
	return fmt.Errorf("the state has %s:\n%s", problem, s)
}

// checkLinks reports whether a stage would miss what the one before it leaves. Data travels between
// them by slot here, so such a fault would not show otherwise.
func (m *machine) checkLinks() error {
	var from *shader
	for _, to := range m.shaders[:ir.Fragment] {
		if to == nil {
			continue
		}
		if from != nil && (!slices.Equal(from.Out, to.In) || from.Role == abi.VS || (from.Role == abi.ES) != (to.Role == abi.GS) && from.Role != abi.HS ||
			from.Role == abi.HS && to.Stage == ir.TessEval && !slices.Equal(from.Patch, to.Patch)) {
			return fmt.Errorf("the %s and %s shaders lay out their vertices differently", from.Stage, to.Stage)
		}
		from = to
	}
	return nil
}

// SubgroupSize implements [gpu.Executor]. It is the most that the IR allows, and no shader here can tell.
func (m *machine) SubgroupSize(ir.Stage) int { return isa.WaveSize / 2 }

// begin turns to a stage, and fills in the driver's values for it.
func (m *machine) begin(stage ir.Stage, env *gpu.Env) {
	m.shader, m.env = m.shaders[stage], env
	m.values = reuse.Zeroed(m.values, 4*len(m.Values))
	for i, v := range m.Values {
		m.values.Store(4*uint32(i), 4, uint64(m.driverValue(v)))
	}
}

func (b *batch) driverValue(v abi.Value) uint32 {
	switch system := ir.SystemValue(v.Of); {
	case v.Kind == abi.SamplePosition:
		at := gpu.SamplePosition(b.setup.Samples, int(v.Of))
		return math.Float32bits([...]float32{at.X, at.Y}[v.Lane])
	case v.Kind == abi.Cubes:
		return uint32(b.env.Resources.At(v.Of).Texture.Size(0)[2])
	case v.Kind != abi.System:
		return uint32([...]int{b.inputStride, b.outputStride, b.outputs}[v.Kind-abi.InputPatchStride])
	case system == ir.SysPatchVertices:
		return uint32(b.vertices)
	default:
		return b.group.SystemValue(b.env, system, int(v.Lane))
	}
}

// spawn returns wave i of a group, ready to run with so many lanes.
func (m *machine) spawn(i, count int, input func(in *abi.Input, lane int) uint32) *wave {
	if i == len(m.waves) {
		m.waves = append(m.waves, &wave{batch: &m.batch, id: uint32(i)})
	}
	w := m.waves[i]
	w.reset(count)
	for j := range m.Inputs {
		in := &m.Inputs[j]
		for lane := range count {
			w.regs[in.Reg][in.Chan][lane] = input(in, lane)
		}
		w.written[in.Reg][in.Chan] = w.active
	}
	return w
}

// run runs the first n waves to their ends, each from one barrier to the next in turn.
func (m *machine) run(n int) error {
	err := simt.TakeTurns(m.waves[:n], func(w *wave) (bool, error) {
		w.run()
		return w.pc >= len(w.program), w.err
	})
	if err != nil {
		return fmt.Errorf("%s: %w", m.Stage, err)
	}
	return nil
}

// RunWorkgroup implements [gpu.Executor].
func (m *machine) RunWorkgroup(env *gpu.Env, group *gpu.Workgroup) error {
	m.group = *group
	m.begin(ir.Compute, env)
	m.local = reuse.Zeroed(m.local, m.SharedBytes+group.SharedBytes)
	waves := 0
	for first, all := 0, group.Invocations(); first < all; first, waves = first+isa.WaveSize, waves+1 {
		m.spawn(waves, min(isa.WaveSize, all-first), func(in *abi.Input, lane int) uint32 {
			if in.Kind == abi.WorkgroupID {
				return group.ID[in.Lane]
			}
			return group.LocalID(first + lane)[in.Lane]
		})
	}
	return m.run(waves)
}

// ShadeQuads implements [gpu.Executor].
func (m *machine) ShadeQuads(env *gpu.Env, setup *gpu.Setup, quads []gpu.Quad) error {
	m.setup = setup
	m.begin(ir.Fragment, env)
	for batch := range slices.Chunk(quads, isa.WaveSize/4) {
		w := m.spawn(0, 4*len(batch), func(in *abi.Input, lane int) uint32 { return pixelInput(setup, in, &batch[lane/4], lane%4) })
		w.quads = batch
		w.output = func(lane int, slot ir.Slot) *gpu.Vec4 { return batch[lane/4].Out[lane%4].Output(slot) }
		for lane := range w.active.All() {
			if batch[lane/4].Coverage[lane%4] == 0 {
				w.valid &^= 1 << lane
			}
		}
		if err := m.run(1); err != nil {
			return err
		}
		for lane := range 4 * len(batch) {
			batch[lane/4].Out[lane%4].Discarded = !w.valid.Has(lane)
		}
	}
	return nil
}

func pixelInput(s *gpu.Setup, in *abi.Input, quad *gpu.Quad, pixel int) uint32 {
	switch in.Kind {
	case abi.FragCoord:
		at := s.FragCoord(quad, pixel)
		at[3] = 1 / at[3]
		return math.Float32bits(at[in.Lane])
	case abi.Facing:
		return math.Float32bits(2*float32(truth(s.FrontFacing)&1) - 1)
	case abi.Coverage:
		return quad.Coverage[pixel]
	case abi.SampleID:
		return uint32(s.Sample)
	}
	how, where := in.Kind.Interpolation()
	i, j := s.Barycentric(s.Locate(quad, pixel, where), how)
	return math.Float32bits([...]float32{i, j}[in.Lane])
}
