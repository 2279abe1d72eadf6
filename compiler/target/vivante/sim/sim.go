// Package sim executes machine code for the Vivante GC7000L. It sees what a GPU sees, the bytes of
// each shader and the state that a driver programs, and knows nothing of how they were compiled.
//
// It refuses code that [isa.Check] refuses. It fails when arithmetic, a condition, an address or a
// coordinate uses a lane that nothing has written. Moving such a lane is no fault, and an output
// that is left so reads as zero. A derivative may read anything from its neighbours.
//
// Arithmetic rounds to nearest even and flushes denormals, mad rounds once, and the math functions
// are correctly rounded, which the hardware's are not.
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
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// A shader is a binary that has been decoded and checked.
type shader struct {
	*abi.State
	program []isa.Inst
}

// A machine runs the shaders of one program, a vertex, a quad of pixels or a workgroup at a time.
type machine struct {
	gpu.NoGeometry
	shaders [ir.NumStages]*shader

	*shader
	env         *gpu.Env
	uniforms    []gpu.Vec4
	quad        *gpu.Quad
	facing      gpu.Vec4
	invocations []invocation
	thread      []invocation // those of them that are running
	workgroup   gpu.Workgroup
	local       gpu.Buffer
	simt.Fault
}

// threadSize is how many invocations run in step.
const threadSize = 4

// New returns an executor for a program, given one binary for each of its stages.
func New(binaries []target.Binary) (gpu.Executor, error) {
	m := &machine{invocations: make([]invocation, threadSize)}
	return m, simt.Load(binaries, func(code []byte, state *abi.State) error {
		program, err := isa.Decode(code)
		if err != nil {
			return err
		}
		m.shaders[state.Stage] = &shader{state, program}
		return errors.Join(checkState(state), isa.Check(program, state.Temps, len(state.Uniforms)))
	})
}

func checkState(s *abi.State) error {
	if s.Temps > abi.MaxTemps || len(s.Inputs) > abi.MaxInputs || len(s.Samplers) > abi.MaxSamplers ||
		len(s.Uniforms) > abi.MaxUniforms(s.Stage) || s.SharedBytes > abi.MaxSharedBytes {
		return errors.New("the state exceeds the hardware's limits")
	}
	for i, p := range s.Inputs {
		if s.Stage == ir.Fragment {
			i++
		}
		if int(p.Reg) != i || i >= s.Temps {
			return fmt.Errorf("the input %s cannot be in t%d", p.Slot, p.Reg)
		}
	}
	for _, p := range s.Outputs {
		if int(p.Reg) >= s.Temps || p.Slot == ir.SlotDepth && p.Reg != abi.PositionReg {
			return fmt.Errorf("the output %s cannot be in t%d", p.Slot, p.Reg)
		}
	}
	return nil
}

// begin does what a driver does before a draw.
func (m *machine) begin(stage ir.Stage, env *gpu.Env) {
	m.shader, m.env, m.Err, m.uniforms = m.shaders[stage], env, nil, m.uniforms[:0]
	for _, words := range m.Uniforms {
		m.uniforms = append(m.uniforms, gpu.Vec4{m.word(words[0]), m.word(words[1]), m.word(words[2]), m.word(words[3])})
	}
}

func (m *machine) word(w abi.Word) uint32 {
	resource := m.env.Resources.At(uint32(w.Resource))
	switch w.Kind {
	case abi.UniformWord:
		return uint32(resource.Buffer.Load(w.Value, 4))
	case abi.BufferAddress:
		return addressOf(w.Resource)
	case abi.BufferSize:
		return uint32(len(resource.Buffer))
	case abi.ImageWord:
		return describe(w.Resource, resource.Texture)[w.Value]
	case abi.SinkAddress:
		return sink
	case abi.TextureSize:
		return uint32(resource.Texture.Size(0)[w.Value])
	case abi.TextureScale:
		return math.Float32bits(1 / float32(resource.Texture.Size(0)[w.Value]))
	case abi.TextureLevels:
		return uint32(resource.Texture.NumLevels())
	case abi.SamplerLevels:
		return math.Float32bits(m.levelState(m.Samplers[w.Resource])[w.Value])
	case abi.SystemValue:
		return m.workgroup.SystemValue(m.env, ir.SystemValue(w.Resource), int(w.Value))
	case abi.BackFace:
		return oneIf(m.FrontCCW)
	}
	return w.Value
}

// levelState returns the words of [abi.SamplerLevels].
func (m *machine) levelState(unit abi.Sampler) (state [4]float32) {
	s := m.env.Resources.At(unit.Sampler).Sampler
	if s == nil {
		return state
	}
	last := float32(max(m.env.Resources.At(unit.Texture).Texture.NumLevels()-1, 0))
	if s.Mip == gpu.MipNone {
		last = 0
	}
	state[abi.LevelBias], state[abi.MostLevel] = s.LodBias, last
	if s.ClampLod {
		state[abi.LeastLevel], state[abi.MostLevel] = min(max(s.MinLod, 0), last), min(max(s.MaxLod, 0), last)
	}
	if s.Mip == gpu.MipLinear {
		state[abi.BlendsLevels] = 1
	}
	return state
}

// ShadeVertices implements [gpu.Executor].
func (m *machine) ShadeVertices(env *gpu.Env, vertices []gpu.Vertex) error {
	m.begin(ir.Vertex, env)
	for i := range vertices {
		v, self := &vertices[i], m.spawn(&m.invocations[0])
		for _, p := range m.Inputs {
			self.temps[p.Reg] = register{v.In[p.Slot], p.Mask}
		}
		if m.HasIDs {
			self.temps[len(m.Inputs)] = register{gpu.Vec4{v.ID, v.Instance}, 0b0011}
		}
		// Four vertices make a thread, which is what the budget counts.
		if err := m.run(m.invocations[:1], i%4 == 0); err != nil {
			return err
		}
		for _, p := range m.Outputs {
			v.Out[p.Slot] = self.output(p)
		}
	}
	return nil
}

// ShadeQuads implements [gpu.Executor].
func (m *machine) ShadeQuads(env *gpu.Env, setup *gpu.Setup, quads []gpu.Quad) error {
	m.begin(ir.Fragment, env)
	m.facing[0] = oneIf(setup.FrontFacing != m.FrontCCW)
	for i := range quads {
		quad := &quads[i]
		m.quad = quad
		for pixel := range quad.Out {
			m.setUpPixel(setup, quad, pixel)
		}
		if err := m.run(m.invocations[:threadSize], true); err != nil {
			return err
		}
		for pixel := range quad.Out {
			self, out := &m.invocations[pixel], &quad.Out[pixel]
			out.Discarded = self.killed
			for _, p := range m.Outputs {
				if value := self.output(p); p.Slot == ir.SlotDepth {
					out.Output(p.Slot)[0] = value[abi.DepthLane]
				} else {
					*out.Output(p.Slot) = value
				}
			}
		}
	}
	return nil
}

func (m *machine) setUpPixel(setup *gpu.Setup, quad *gpu.Quad, pixel int) {
	self := m.spawn(&m.invocations[pixel])
	self.helper = quad.Coverage[pixel] == 0
	self.temps[abi.PositionReg] = register{gpu.Floats(setup.FragCoord(quad, pixel)), allLanes}
	center1, center2 := setup.Barycentric(quad.Center(pixel), ir.Smooth)
	for _, p := range m.Inputs {
		r := &self.temps[p.Reg]
		if r.written = p.Mask; p.Flat {
			r.lanes = setup.Flat[p.Slot]
			continue
		}
		b1, b2 := center1, center2
		if p.Centroid {
			b1, b2 = setup.Barycentric(setup.Locate(quad, pixel, ir.AtCentroid), ir.Smooth)
		}
		for lane := range r.lanes {
			r.lanes[lane] = setup.Interpolate(p.Slot, lane, b1, b2)
		}
	}
}

// RunWorkgroup implements [gpu.Executor].
func (m *machine) RunWorkgroup(env *gpu.Env, w *gpu.Workgroup) error {
	m.workgroup = *w
	m.begin(ir.Compute, env)
	m.local = reuse.Zeroed(m.local, m.SharedBytes+w.SharedBytes)
	count := w.Invocations()
	m.invocations = append(m.invocations, make([]invocation, max(count-len(m.invocations), 0))...)
	all := m.invocations[:count]
	for i := range count {
		self := m.spawn(&all[i])
		self.temps[abi.LocalIDReg] = register{w.LocalID(i), 0b0111}
		self.temps[abi.WorkgroupIDReg] = register{gpu.Vec4{w.ID[0], w.ID[1], w.ID[2]}, 0b0111}
	}
	for slices.ContainsFunc(all, func(v invocation) bool { return v.next < len(m.program) }) {
		for thread := range slices.Chunk(all, threadSize) {
			if err := m.run(thread, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// SubgroupSize implements [gpu.Executor].
func (*machine) SubgroupSize(ir.Stage) int { return threadSize }
