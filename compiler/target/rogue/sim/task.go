package sim

import (
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

// lanes holds a number for each instance.
type lanes [abi.TaskSize]uint32

// A value is a register, or something on its way through a group.
type value struct {
	lanes   lanes
	written simt.Mask
}

// junk stands for whatever was there before.
const junk = 0x7badf00d

// A task is instances that execute each group together. Control flow stops some of them for a while.
type task struct {
	*batch
	slot, count int
	pc          int
	present     simt.Mask
	running     simt.Mask
	enabled     simt.Mask // those that execute the current group
	p0          simt.Mask
	mutexes     uint16 // a bit for each that it holds
	paused      bool
	simt.Fault

	temps, inputs []value
	index         [2]value
	ports         [isa.NumPorts]value // for what is in no register of the task's own
	modified      [3]value
	feeds         [6]value

	vertices []gpu.Vertex
	emitted  bool
	pixels
}

func (t *task) reset(instances int) {
	t.count, t.pc, t.present, t.p0, t.mutexes, t.Err, t.emitted = instances, 0, 1<<instances-1, 0, 0, nil, false
	t.running, t.index[0].written, t.index[1].written = t.present, 0, 0
	t.temps, t.inputs = reuse.Resized(t.temps, t.Temps), reuse.Resized(t.inputs, len(t.VertexIn))
	for i := range t.temps {
		t.temps[i].written = 0
	}
}

// run executes groups until the task ends or gives way.
func (t *task) run() error {
	t.paused = false
	for steps := 1; !t.paused; steps++ {
		pc, g := t.pc, &t.groups[t.pc]
		t.enabled = [...]simt.Mask{t.running, t.running & t.p0, t.present, t.running &^ t.p0}[g.Cond]
		t.pc++
		if t.execute(g); g.Ends() {
			if t.paused = true; t.running != t.present || t.mutexes != 0 {
				t.Failf("the task ends with instances stopped, or a mutex held")
			}
		}
		if t.Err != nil {
			return fmt.Errorf("group %d: %s: %w", pc, g, t.Err)
		}
		if t.pc <= pc || t.paused {
			if err := t.env.Spend(steps); err != nil {
				return err
			}
			steps = 0
		}
	}
	return nil
}

func (t *task) execute(g *isa.Group) {
	switch pipeline := g.Pipeline(); {
	case pipeline == isa.Control:
		t.control(g)
	case t.enabled == 0:
	case g.Flags&isa.Atomic != 0:
		for instance := range t.enabled.All() {
			t.enabled = 1 << instance
			t.compute(g, pipeline)
		}
	default:
		t.compute(g, pipeline)
	}
}

func (t *task) compute(g *isa.Group, pipeline isa.Pipeline) {
	for step := range int(g.Repeats) + 1 {
		if pipeline == isa.Bitwise {
			t.bitwise(g)
		} else {
			t.main(g, step)
		}
	}
}

// own returns a register that each instance has for itself, or nil.
func (t *task) own(r isa.Reg) *value {
	var bank []value
	switch {
	case r.Bank == isa.Temp:
		bank = t.temps
	case r.Bank == isa.VertexIn:
		bank = t.inputs
	case r.Bank == isa.Index:
		bank = t.index[:]
	case r.IsPixel():
		return &t.memory[r.Num-isa.FirstPixel]
	default:
		return nil
	}
	if int(r.Num) >= len(bank) {
		t.Failf("%s is beyond the shader's registers", r)
		return new(value)
	}
	return &bank[r.Num]
}

// common returns where a shared register or a coefficient is for an instance. An index may lead nowhere.
func (t *task) common(r isa.Reg, instance int) *uint32 {
	bank, n := t.shared, uint32(r.Num)
	if r.Bank == isa.Coeff {
		bank = t.coeffs
	}
	if r.Via != 0 {
		n = uint32(r.Num + uint16(t.index[r.Via-1].lanes[instance])) // no register number is wider
	}
	if n < uint32(len(bank)) {
		return &bank[n]
	}
	if r.Via == 0 {
		t.Failf("%s is beyond the shader's registers", r)
	}
	return nil
}

// read returns a register, which it may have to put together in the buffer of a port.
func (t *task) read(r isa.Reg, port int) *value {
	if v := t.own(r); v != nil {
		return v
	}
	v := &t.ports[port]
	v.written = t.present
	switch {
	case r.Bank == isa.NoBank || r.IsConstant():
		t.fill(v, r.Constant())
	case r.Bank == isa.Special:
		for i := range t.count {
			v.lanes[i] = t.special(r, i)
		}
	case r.Via == 0:
		t.fill(v, orJunk(t.common(r, 0)))
	default:
		t.need(&t.index[r.Via-1])
		for i := range t.enabled.All() {
			v.lanes[i] = orJunk(t.common(r, i))
		}
	}
	return v
}

func orJunk(word *uint32) uint32 {
	if word == nil {
		return junk
	}
	return *word
}

func (t *task) fill(v *value, n uint32) {
	for i := range v.lanes[:t.count] {
		v.lanes[i] = n
	}
}

func (t *task) special(r isa.Reg, instance int) uint32 {
	switch r.Num {
	case isa.InstanceNumber:
		return uint32(instance)
	case isa.LocalInstance:
		return uint32(t.slot*abi.TaskSize + instance)
	}
	return t.pixelValue(r, instance)
}

// need returns the lanes of a value that must have been written.
func (t *task) need(v *value) *lanes {
	if t.enabled&^v.written != 0 && !t.env.ReadsUndefined {
		t.Failf("instance %d uses an unwritten register", (t.enabled &^ v.written).First())
	}
	return &v.lanes
}

// write gives a register a value, in the enabled instances.
func (t *task) write(r isa.Reg, v *value) {
	to := t.own(r)
	switch {
	case r.Bank == isa.NoBank:
	case to == nil:
		for i := range t.enabled.All() {
			if word := t.common(r, i); word != nil {
				*word = v.orZero(i)
			}
		}
	case t.enabled == t.present:
		*to = *v
	default:
		for i := range t.enabled.All() {
			to.lanes[i] = v.lanes[i]
		}
		to.written = to.written&^t.enabled | v.written&t.enabled
	}
}

func (v *value) orZero(instance int) uint32 {
	return v.lanes[instance] * pick.Bit[uint32](v.written.Has(instance))
}

// set gives an instance some words, in the temporaries from one on.
func (t *task) set(first isa.Reg, instance int, words ...uint32) {
	for i, word := range words {
		to := t.own(first.Plus(i))
		if to == nil {
			t.Failf("a result cannot go to %s", first)
			return
		}
		to.lanes[instance], to.written = word, to.written|1<<instance
	}
}

func (t *task) setP0(holds simt.Mask) { t.p0 = t.p0&^t.enabled | holds&t.enabled }

func (t *task) control(g *isa.Group) {
	switch op := g.Ops[isa.Phase0]; op.Code() {
	case isa.Fence, isa.Nop:
	case isa.Iterate:
		t.iterate(isa.Temp.At(op.Get(isa.IterateDst)), op.Get(isa.FirstPlane), op.Count(isa.PlaneCount),
			op.Has(isa.Perspective), op.Get(isa.PlaneOfW), op.Get(isa.Place))
	case isa.Mutex:
		t.mutex(1<<op.Get(isa.MutexID), op.Get(isa.MutexAction))
	case isa.Branch:
		if !op.Has(isa.IfNoneRuns) && t.enabled != 0 && t.enabled != t.running {
			t.Failf("the instances disagree")
		}
		if op.Has(isa.IfNoneRuns) == (t.enabled == 0) {
			t.pc = int(g.Target)
		}
	default:
		t.conditional(g, op)
	}
}

// conditional works on each instance's counter, which is how many regions must end before it runs again.
func (t *task) conditional(g *isa.Group, op isa.Op) {
	holds := [...]simt.Mask{t.present, t.p0, 0, ^t.p0}[op.Get(isa.Holds)]
	counters, given, levels := t.need(t.read(g.Src[isa.S0], isa.S0)), t.read(g.Src[isa.S2], isa.S2), uint32(op.Get(isa.Levels))
	code, result := op.Code(), &t.feeds[0]
	if code == isa.CondLoop {
		if t.p0 = t.present; holds&t.running == 0 {
			t.p0, code = 0, isa.CondEnd
		}
	}
	for i := range t.enabled.All() {
		n := counters[i]
		switch {
		case code == isa.CondEnd:
			n -= min(n, levels)
		case code == isa.CondStart && n > 0:
			n += levels
		case n == 0 && (code == isa.CondElse || code != isa.CondSet && !holds.Has(i)):
			n = levels
		case code == isa.CondElse && n == 1 && holds.Has(i):
			n = 0
		case code == isa.CondSet && n == 0 && holds.Has(i):
			n = given.lanes[i]
		}
		result.lanes[i], t.running = n, t.running&^(1<<i)|pick.Bit[simt.Mask](n == 0)<<i
	}
	result.written = t.present
	t.write(g.Dst[0], result)
}

// mutex never has to wait for a lock, since a task gives way only when it lets go. Those that it wakes
// run before it does again.
func (t *task) mutex(id uint16, action int) {
	if t.enabled == 0 {
		return
	}
	if (t.mutexes&id != 0) == (action == isa.Lock) {
		t.Failf("the mutex is locked twice, or released twice")
	}
	switch t.mutexes ^= id; action {
	case isa.ReleaseAndSleep:
		if t.asleep, t.paused = append(t.asleep, t), true; !t.Barriers {
			t.Failf("the state does not keep the workgroup's tasks together")
		}
	case isa.Wakeup:
		t.ready, t.asleep, t.paused = append(append(t.ready, t.asleep...), t), t.asleep[:0], true
	}
}
