// Package sim executes machine code for Intel Xe-LP. It sees what a GPU sees, the bytes of each
// kernel and the state that a driver programs, and knows nothing of how they were compiled.
//
// It refuses a kernel that breaks an operand restriction or has a hazard on any path. It then runs
// one instruction at a time, to completion, and fails on what hardware would get wrong in silence:
//
//   - arithmetic, a predicate, an address or a message that uses an unwritten register in an enabled channel;
//   - a hazard through an indirect operand;
//   - a message of the wrong length, or that the state does not allow;
//   - channels that a branch leaves behind.
//
// Moving an unwritten value is no fault: moves, selections, NoMask instructions and spills leave
// their destination unwritten in turn. An output that is left so reads as zero. A region that takes
// values from neighbouring channels, as a derivative does, may read anything.
//
// Like the hardware in its default mode, arithmetic rounds to nearest even and flushes 32-bit
// denormals. Math functions are correctly rounded, which the hardware's are not.
package sim

import (
	"encoding/binary"
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
)

// A machine runs the kernels of one program.
type machine struct {
	kernels [ir.NumStages]*kernel
	dispatch
	threads []*thread
}

// New returns an executor for a program, given one binary for each of its stages.
func New(binaries []target.Binary) (gpu.Executor, error) {
	m := new(machine)
	err := simt.Load(binaries, func(code []byte, state *abi.State) (err error) {
		m.kernels[state.Stage], err = newKernel(code, state)
		return err
	})
	if err != nil {
		return nil, err
	}

	var producer *kernel
	for _, k := range m.kernels[:ir.Compute] {
		if k == nil {
			continue
		}
		if producer != nil {
			if err := checkLink(producer.State, k.State); err != nil {
				return nil, fmt.Errorf("%s to %s: %w", producer.Stage, k.Stage, err)
			}
			producer.rasterized = k.Stage == ir.Fragment
		}
		producer = k
	}
	return m, nil
}

// SubgroupSize implements [gpu.Executor].
func (m *machine) SubgroupSize(stage ir.Stage) int { return m.kernels[stage].SIMD }

// checkLink reports whether a stage would miss what the one before it leaves in the URB. Data
// travels between them by slot here, so such a fault would not show otherwise.
func checkLink(from, to *abi.State) error {
	switch to.Stage {
	case ir.Fragment:
		if dword, ok := from.Out.Dword(ir.SlotPosition, 0); !ok || dword != 4 {
			return fmt.Errorf("the vertices have no header: %s", &from.Out)
		}
		if to.In.Slots-to.Fragment.FirstSlot <= abi.MaxSwizzled {
			return nil
		}
	case ir.TessEval:
		if from.Stage != ir.TessControl { // A driver puts a kernel of its own between them.
			return nil
		}
		if from.InputPrimitive != to.InputPrimitive || from.Patch != to.Patch || from.Out.Slots != to.In.Slots {
			return fmt.Errorf("the patches are laid out differently:\n%s\n%s", from, to)
		}
	}
	for slot := range ir.NumSlots {
		written, isWritten := from.Out.Dword(slot, 0)
		if read, isRead := to.In.Dword(slot, 0); isRead && isWritten && read != written {
			return fmt.Errorf("%v is written at dword %d and read at %d", slot, written, read)
		}
	}
	return nil
}

// A dispatch is what the threads of one batch have in common.
type dispatch struct {
	*kernel
	env   *gpu.Env
	start registers // of every thread, before its own part of the payload

	params gpu.Buffer
	urb    urb
	shared gpu.Buffer
	setup  *gpu.Setup
}

// Values in g0 that messages must pass on.
const (
	barrierID    = 0x15 << 24
	samplerState = 0x10000
	scratchSize  = 5 // in the low bits of the same dword
	scratchBase  = 0x400000
)

// begin prepares for a batch. Values holds the system values that depend on the batch.
func (m *machine) begin(stage ir.Stage, env *gpu.Env, values func(abi.Value) uint32) {
	m.kernel, m.env = m.kernels[stage], env
	m.params = reuse.Zeroed(m.params, 4*len(m.Params))
	for i, v := range m.Params {
		value := values(v)
		switch v.System {
		case ir.SysFramebufferSize, ir.SysBlendEquation, ir.SysViewIndex:
			value = env.SystemValue(v.System, int(v.Component))
		}
		m.params.Store(uint32(4*i), 4, uint64(value))
	}

	r := &m.start
	r.reset()
	for dword, value := range [8]uint32{junk(0), junk(1), 0, samplerState | scratchSize, junk(4), scratchBase | 0x2a, junk(6), junk(7)} {
		r.set(0, dword, value)
	}
	if stage != ir.Vertex && stage != ir.Fragment {
		r.set(0, 2, barrierID|0x41)
	}
	for i, pushed := range m.Push {
		buffer := m.buffer(pushed.Buffer)
		for dword := range 8 * pushed.Regs {
			r.set(m.payload.Push[i], dword, load(buffer, uint32(32*pushed.Start+4*dword), 4))
		}
	}
}

func noValues(abi.Value) uint32 { return 0 }

func (d *dispatch) buffer(s abi.Surface) gpu.Buffer {
	switch s.Kind {
	case abi.Resource:
		return d.env.Resources.At(s.Index).Buffer
	case abi.ParamBuffer:
		return d.params
	case abi.ConstantBuffer:
		return d.ConstantData
	case abi.AddressTable:
		var table gpu.Buffer
		for i := range d.env.Resources {
			table = binary.LittleEndian.AppendUint64(table, gpu.Address(uint32(i)))
		}
		return table
	}
	return nil
}

// spawn returns thread i of a group, ready to run with its first channels enabled.
func (m *machine) spawn(i, channels int) *thread {
	if i == len(m.threads) {
		m.threads = append(m.threads, &thread{dispatch: &m.dispatch})
	}
	m.threads[i].reset(channels)
	return m.threads[i]
}

// run runs the first n threads to their ends, each from one barrier to the next in turn.
func (m *machine) run(n int) error {
	for {
		ended := 0
		for _, t := range m.threads[:n] {
			if err := t.run(); err != nil {
				return fmt.Errorf("%s SIMD%d: %w", m.Stage, m.SIMD, err)
			}
			if t.ended {
				ended++
			}
		}
		if ended == n {
			return nil
		}
		if ended > 0 {
			return fmt.Errorf("%s SIMD%d: threads wait at a barrier for others that have ended", m.Stage, m.SIMD)
		}
	}
}

// RunWorkgroup implements [gpu.Executor].
func (m *machine) RunWorkgroup(env *gpu.Env, group *gpu.Workgroup) error {
	m.begin(ir.Compute, env, func(v abi.Value) uint32 { return group.SystemValue(env, v.System, int(v.Component)) })
	for axis, dword := range abi.WorkgroupDwords {
		m.start.set(0, dword, group.ID[axis])
	}
	m.shared = reuse.Zeroed(m.shared, m.SharedBytes+group.SharedBytes)

	invocations := group.Invocations()
	threads := (invocations + m.SIMD - 1) / m.SIMD
	if threads > abi.MaxGroupThreads {
		return fmt.Errorf("a workgroup of %d takes %d SIMD%d threads, and the most is %d", invocations, threads, m.SIMD, abi.MaxGroupThreads)
	}
	for i := range threads {
		t := m.spawn(i, min(m.SIMD, invocations-i*m.SIMD))
		if m.SubgroupID {
			t.set(m.payload.Inputs, 0, uint32(i))
		}
		for axis, step := 0, uint32(1); axis < m.LocalIDs; axis, step = axis+1, step*group.Size[axis] {
			id := func(channel int) uint32 { return uint32(i*m.SIMD+channel) / step % group.Size[axis] }
			for pair := range m.SIMD / 2 {
				t.set(m.payload.LocalIDs+abi.LocalIDRegs*axis, pair, id(2*pair)|id(2*pair+1)<<16)
			}
		}
	}
	return m.run(threads)
}
