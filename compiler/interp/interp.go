// Package interp executes IR, in any state from a front end's to a back end's.
//
// A [Machine] is a [gpu.Executor], so it stands wherever a simulator of real hardware does.
// It runs a group of invocations in lockstep: an instruction is done for all the active ones
// before the next begins, and regions narrow the list of those. A group is a whole workgroup
// or patch, which leaves barriers nothing to wait for. A value that is the same in all the
// active invocations is stored once, and so is whatever is computed from such values alone.
//
// Per-lane ops mean what the op table says. With a [Tracker], the machine also works out how
// far from each of its own values another correct implementation may end up.
package interp

import (
	"cmp"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Machine executes one program, which must not change meanwhile. It serves one goroutine.
type Machine struct {
	// SubgroupSizes says how many consecutive invocations of each stage form a subgroup: a power of two from 4 to 128, or 0 for 32.
	SubgroupSizes [ir.NumStages]int
	// Tracker, when set, records what the program leaves open.
	Tracker *Tracker
	// FlushDenormals makes 32-bit arithmetic underflow to zero, as graphics hardware does. A tracker allows for both.
	FlushDenormals bool
	// FloatIntegers allows for integers to be computed as floats: those past 2^22 are undefined, and
	// so are those past 2^10 where the tracker has only halves. So is a negative one that is read as unsigned.
	FloatIntegers bool

	program *ir.Program
	shaders [ir.NumStages]*shader
	group
}

// New returns a machine for a program.
func New(p *ir.Program) *Machine { return &Machine{program: p} }

// SubgroupSize implements [gpu.Executor].
func (m *Machine) SubgroupSize(stage ir.Stage) int {
	if s := m.program.Shader(stage); s != nil && s.SubgroupSize != 0 {
		return cmp.Or(m.SubgroupSizes[stage], int(s.SubgroupSize))
	}
	return cmp.Or(m.SubgroupSizes[stage], 32)
}

// Coverage counts the outcomes that tracked runs have reached so far. Every value has two: to
// be surely zero or false, and to be surely something else.
func (m *Machine) Coverage() int { return m.outcomes }

// groupSize is how many independent invocations run together. It is a multiple of every subgroup size.
const groupSize = 128

// begin makes a group of n invocations of a stage, for the caller to fill in.
func (m *Machine) begin(env *gpu.Env, stage ir.Stage, n int) *group {
	if m.shaders[stage] == nil {
		m.shaders[stage] = prepare(m.program.Shader(stage))
	}
	g := &m.group
	g.env, g.tracker, g.flushes, g.subgroupSize = env, m.Tracker, m.FlushDenormals, m.SubgroupSize(stage)
	g.floatIntegers = m.FloatIntegers
	g.reset(m.shaders[stage], n)
	return g
}

// ShadeVertices implements [gpu.Executor].
func (m *Machine) ShadeVertices(env *gpu.Env, vertices []gpu.Vertex) error {
	for batch := range slices.Chunk(vertices, groupSize) {
		g := m.begin(env, ir.Vertex, len(batch))
		for i := range batch {
			v := &batch[i]
			g.invocations[i] = invocation{id: v.ID, instance: v.Instance, in: &v.In, out: &v.Out}
		}
		if err := g.run(); err != nil {
			return err
		}
	}
	return nil
}

// ShadePatches implements [gpu.Executor].
func (m *Machine) ShadePatches(env *gpu.Env, patches []gpu.Patch) error {
	for p := range patches {
		patch := &patches[p]
		g := m.begin(env, ir.TessControl, len(patch.Out))
		g.patch = patch
		for i := range patch.Out {
			g.invocations[i] = invocation{id: patch.ID, instance: uint32(i), vertices: patch.In, out: &patch.Out[i]}
		}
		if err := g.run(); err != nil {
			return err
		}
	}
	return nil
}

// ShadeDomain implements [gpu.Executor].
func (m *Machine) ShadeDomain(env *gpu.Env, patch *gpu.Patch, points []gpu.DomainPoint) error {
	vertices := make([]*gpu.Slots, len(patch.Out))
	for i := range vertices {
		vertices[i] = &patch.Out[i]
	}
	for batch := range slices.Chunk(points, groupSize) {
		g := m.begin(env, ir.TessEval, len(batch))
		g.points = batch
		for i := range batch {
			g.invocations[i] = invocation{id: patch.ID, in: &patch.PerPatch, vertices: vertices, out: &batch[i].Out}
		}
		if err := g.run(); err != nil {
			return err
		}
	}
	return nil
}

// ShadePrimitives implements [gpu.Executor].
func (m *Machine) ShadePrimitives(env *gpu.Env, primitives []gpu.Primitive) error {
	for batch := range slices.Chunk(primitives, groupSize) {
		g := m.begin(env, ir.Geometry, len(batch))
		g.primitives = batch
		pending := make([]gpu.Slots, len(batch))
		for i := range batch {
			p := &batch[i]
			g.invocations[i] = invocation{id: p.ID, instance: p.Invocation, vertices: p.In, out: &pending[i]}
		}
		if err := g.run(); err != nil {
			return err
		}
	}
	return nil
}

// ShadeQuads implements [gpu.Executor].
func (m *Machine) ShadeQuads(env *gpu.Env, setup *gpu.Setup, quads []gpu.Quad) error {
	for batch := range slices.Chunk(quads, groupSize/4) {
		g := m.begin(env, ir.Fragment, 4*len(batch))
		g.setup, g.quads = setup, batch
		for i := range g.invocations {
			g.invocations[i] = invocation{in: setup.Flat, helper: batch[i/4].Coverage[i%4] == 0}
		}
		if err := g.run(); err != nil {
			return err
		}
	}
	return nil
}

// RunWorkgroup implements [gpu.Executor].
func (m *Machine) RunWorkgroup(env *gpu.Env, w *gpu.Workgroup) error {
	g := m.begin(env, ir.Compute, w.Invocations())
	g.workgroup, g.shared = w, append(g.shared, make([]byte, w.SharedBytes)...)
	clear(g.invocations)
	return g.run()
}

// systemValue returns what the pipeline tells invocation i.
func (g *group) systemValue(s ir.SystemValue, i int) gpu.Vec4 {
	inv, w := &g.invocations[i], g.workgroup
	scalar := func(n int) gpu.Vec4 { return gpu.Vec4{uint32(n)} }
	triple := func(v [3]uint32) gpu.Vec4 { return gpu.Vec4{v[0], v[1], v[2]} }
	switch s {
	case ir.SysVertexID, ir.SysPrimitiveID:
		return gpu.Vec4{inv.id}
	case ir.SysInstanceID, ir.SysInvocationID:
		return gpu.Vec4{inv.instance}
	case ir.SysFirstVertex, ir.SysBaseVertex, ir.SysBaseInstance, ir.SysDrawID, ir.SysViewIndex, ir.SysBlendEquation, ir.SysFramebufferSize:
		return gpu.Vec4{g.env.SystemValue(s, 0), g.env.SystemValue(s, s.Type().Lanes()-1)}
	case ir.SysPatchVertices:
		return scalar(len(inv.vertices))
	case ir.SysTessCoord:
		c := g.points[i].Coord
		return gpu.Floats([4]float32{c[0], c[1], c[2]})
	case ir.SysFragCoord:
		return gpu.Floats(g.setup.FragCoord(&g.quads[i/4], i%4))
	case ir.SysFrontFacing:
		return gpu.Vec4{pick.Bit[uint32](g.setup.FrontFacing)}
	case ir.SysSampleID:
		return scalar(g.setup.Sample)
	case ir.SysSamplePosition:
		p := gpu.SamplePosition(g.setup.Samples, g.setup.Sample)
		return gpu.Floats([4]float32{p.X, p.Y})
	case ir.SysSampleMaskIn:
		return gpu.Vec4{g.quads[i/4].Coverage[i%4]}
	case ir.SysLocalID:
		return w.LocalID(i)
	case ir.SysLocalIndex:
		return scalar(i)
	case ir.SysWorkgroupID:
		return triple(w.ID)
	case ir.SysNumWorkgroups:
		return triple(w.Count)
	case ir.SysWorkgroupSize:
		return triple(w.Size)
	case ir.SysSubgroupSize:
		return scalar(g.subgroupSize)
	case ir.SysSubgroupInvocation:
		return scalar(i % g.subgroupSize)
	case ir.SysLastBallotWord:
		return scalar((g.subgroupSize - 1) / 32)
	case ir.SysSubgroupID:
		return scalar(i / g.subgroupSize)
	case ir.SysNumSubgroups:
		return scalar((len(g.invocations) + g.subgroupSize - 1) / g.subgroupSize)
	}
	panic("interp: no meaning for the system value " + s.String())
}
