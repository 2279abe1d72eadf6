// Package sim executes machine code for the PowerVR Rogue. It sees what a GPU sees, the bytes of each
// shader and the state that a driver programs, and knows nothing of how they were compiled.
//
// It refuses a shader that breaks a rule for operands or lacks a fence on any path. It then runs one
// group at a time, to completion, and fails on what hardware would get wrong in silence:
//
//   - arithmetic, a test or an address that uses an unwritten register in a running instance;
//   - a register beyond those that the state declares;
//   - a branch on which instances disagree, or a task that ends with some of them stopped;
//   - a mutex that is misused, or tasks that all sleep;
//   - feedback that the state does not announce, or a vertex that is never emitted.
//
// Moving an unwritten value is no fault, and leaves the destination unwritten in turn. An output
// that is left so reads as zero.
//
// Arithmetic rounds to nearest even and flushes denormals, and a multiply-add rounds once. Special
// functions are correctly rounded, which the hardware's are not.
package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// A shader is a checked and decoded binary.
type shader struct {
	*abi.State
	groups []isa.Group
}

// A machine runs the shaders of one program.
type machine struct {
	gpu.NoGeometry
	shaders [ir.NumStages]*shader
	batch
	tasks []*task
}

// A batch is what the tasks of one call have in common.
type batch struct {
	*shader
	env            *gpu.Env
	group          gpu.Workgroup
	setup          *gpu.Setup
	shared, coeffs []uint32
	scratch        gpu.Buffer

	ready, asleep []*task
}

// New returns an executor for a program, given one binary for each of its stages.
func New(binaries []target.Binary) (gpu.Executor, error) {
	m := new(machine)
	return m, simt.Load(binaries, func(code []byte, state *abi.State) error {
		groups, err := isa.DecodeAll(code)
		if err != nil {
			return err
		}
		m.shaders[state.Stage] = &shader{state, groups}
		return errors.Join(checkState(state), isa.Validate(groups), isa.CheckHazards(groups))
	})
}

// checkState reports state that a driver could not program.
func checkState(s *abi.State) error {
	shared := 0
	for _, b := range s.Shared {
		shared += b.Words()
	}
	if s.Temps > s.MaxTemps() || shared > abi.MaxShared || s.CommonWords > abi.MaxCommonWords || len(s.Outputs) > abi.MaxOutputs ||
		s.Stage == ir.Compute && s.GroupSize() > abi.MaxGroup {
		return fmt.Errorf("the state has more than the hardware offers:\n%s", s)
	}
	return nil
}

// SubgroupSize implements [gpu.Executor].
func (m *machine) SubgroupSize(ir.Stage) int { return abi.TaskSize }

// begin fills a shader's shared registers for a batch of so many tasks at once.
func (m *machine) begin(stage ir.Stage, env *gpu.Env, tasks int) {
	m.shader, m.env, m.coeffs = m.shaders[stage], env, m.coeffs[:0]
	m.shared = m.appendBlocks(m.shared[:0], m.Shared)
	m.scratch = reuse.Zeroed(m.scratch, tasks*abi.TaskSize*m.ScratchBytes)
	m.ready, m.asleep = m.ready[:0], m.asleep[:0]
}

// spawn readies task i of a batch, with so many instances. Input gives their vertex inputs.
func (m *machine) spawn(i, instances int, input func(in abi.Input, instance int) uint32) *task {
	if i == len(m.tasks) {
		m.tasks = append(m.tasks, &task{batch: &m.batch, slot: i})
	}
	t := m.tasks[i]
	t.reset(instances)
	for j, in := range m.VertexIn {
		for instance := range instances {
			t.inputs[j].lanes[instance] = input(in, instance)
		}
		t.inputs[j].written = t.present
	}
	m.ready = append(m.ready, t)
	return t
}

// run gives each ready task the cluster until it ends, sleeps or wakes others.
func (m *machine) run() error {
	for len(m.ready) > 0 {
		t := m.ready[0]
		m.ready = slices.Delete(m.ready, 0, 1)
		if err := t.run(); err != nil {
			return fmt.Errorf("%s: %w", m.Stage, err)
		}
	}
	if len(m.asleep) > 0 {
		return errors.New("compute: a task sleeps, and none is left to wake it")
	}
	return nil
}

// ShadeVertices implements [gpu.Executor].
func (m *machine) ShadeVertices(env *gpu.Env, vertices []gpu.Vertex) error {
	m.begin(ir.Vertex, env, 1)
	for batch := range slices.Chunk(vertices, abi.TaskSize) {
		t := m.spawn(0, len(batch), func(in abi.Input, i int) uint32 {
			switch {
			case !in.IsSystem:
				return batch[i].In[in.Slot][in.Index]
			case in.System == ir.SysVertexID:
				return batch[i].ID
			}
			return batch[i].Instance
		})
		t.vertices = batch
		if err := m.run(); err != nil {
			return err
		}
		if !t.emitted {
			return errors.New("vertex: the task ends without emitting")
		}
	}
	return nil
}

// RunWorkgroup implements [gpu.Executor].
func (m *machine) RunWorkgroup(env *gpu.Env, group *gpu.Workgroup) error {
	size := group.Invocations()
	if size > abi.MaxGroup {
		return ir.Unsupportedf("workgroups of more than %d invocations", abi.MaxGroup)
	}
	words := m.shaders[ir.Compute].CommonWords + (group.SharedBytes+3)/4
	if words > abi.MaxCommonWords {
		return ir.Unsupportedf("more shared memory than the common store gives a workgroup")
	}
	m.group = *group
	m.begin(ir.Compute, env, tasksFor(size))
	m.coeffs = m.appendBlocks(reuse.Zeroed(m.coeffs, words)[:0], m.Common)[:words]
	for i := range tasksFor(size) {
		first := i * abi.TaskSize
		m.spawn(i, min(abi.TaskSize, size-first), func(_ abi.Input, instance int) uint32 { return uint32(first + instance) })
	}
	return m.run()
}

func tasksFor(instances int) int { return (instances + abi.TaskSize - 1) / abi.TaskSize }
