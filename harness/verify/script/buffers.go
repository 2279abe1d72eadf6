package script

import (
	"cmp"
	"fmt"
	"math"
	"strconv"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

var counterType = valueType{ir.I32, true, 1, 1}

func (r *Runner) setStorage(a *args) {
	binding := a.below(maxBindings)
	if !a.accept("subdata") {
		r.storage[binding] = make(gpu.Buffer, a.below(maxBufferSize))
		return
	}
	t, offset := a.valueType().scalar, a.below(maxBufferSize)
	r.storage[binding].Store(uint32(offset), t.Bytes(), a.number(t))
}

func (r *Runner) newCounters(binding int, a *args) {
	r.counters[binding] = make(gpu.Buffer, 4*a.below(maxBufferSize/4))
}

func (r *Runner) setCounter(a *args) {
	r.counters[a.below(maxBindings)].Store(4*uint32(a.below(maxBufferSize)), 4, a.number(ir.I32))
}

func (r *Runner) newFeedback(a *args) {
	index := a.below(len(r.feedback))
	r.feedback[index] = make(gpu.Buffer, a.below(maxBufferSize))
}

func (r *Runner) probeStorage(a *args) error {
	t, binding, offset := a.valueType(), a.below(maxBindings), a.below(maxBufferSize)
	return probeNumber(a, r.storage[binding], offset, t)
}

func (r *Runner) probeCounter(a *args) error {
	if a.accept("buffer") {
		return probeNumber(a, r.counters[a.below(maxBindings)], a.below(maxBufferSize), counterType)
	}
	return probeNumber(a, r.counters[0], 4*a.below(maxBufferSize), counterType)
}

func (r *Runner) probeFeedback(a *args) error {
	t, buffer := a.valueType(), r.feedback[a.below(len(r.feedback))]
	offset := t.scalar.Bytes() * a.below(maxBufferSize)
	got, want := a.load(buffer, offset, t), a.number(t.scalar)
	if size := t.scalar.Bits(); got == want || t.scalar.IsFloat() && math.Abs(ir.DecodeFloat(got, size)-ir.DecodeFloat(want, size)) < float64(r.tolerance[0]) {
		return nil
	}
	return fmt.Errorf("offset %d holds %s, expected %s", offset, t.format(got), t.format(want))
}

// load reads a number that a command has pointed to.
func (a *args) load(buffer gpu.Buffer, offset int, t valueType) uint64 {
	size := t.scalar.Bytes()
	if offset+size > len(buffer) {
		a.failf("offset %d is outside a buffer of %d bytes", offset, len(buffer))
	}
	return buffer.Load(uint32(offset), size)
}

// probeNumber reads a comparison and a number, and applies them to one in a buffer.
func probeNumber(a *args, buffer gpu.Buffer, offset int, t valueType) error {
	operator := a.peek()
	got, relation, want := a.load(buffer, offset, t), choose(a, relations), a.number(t.scalar)
	if t.satisfies(got, relation, want) {
		return nil
	}
	return fmt.Errorf("offset %d holds %s, expected %s %s", offset, t.format(got), operator, t.format(want))
}

func (t valueType) satisfies(x uint64, relation gpu.Comparison, y uint64) bool {
	switch size := t.scalar.Bits(); {
	case t.scalar.IsFloat():
		a, b := ir.DecodeFloat(x, size), ir.DecodeFloat(y, size)
		if math.IsNaN(a) || math.IsNaN(b) {
			return relation == gpu.NotEqual
		}
		return ordered(relation, cmp.Compare(a, b))
	case t.unsigned:
		return ordered(relation, cmp.Compare(x, y))
	default:
		return ordered(relation, cmp.Compare(ir.SignExtend(x, size), ir.SignExtend(y, size)))
	}
}

func (t valueType) format(bits uint64) string {
	switch size := t.scalar.Bits(); {
	case t.scalar.IsFloat():
		return strconv.FormatFloat(ir.DecodeFloat(bits, size), 'g', -1, size)
	case t.unsigned:
		return strconv.FormatUint(bits, 10)
	default:
		return strconv.FormatInt(ir.SignExtend(bits, size), 10)
	}
}

func (r *Runner) probeQuery(a *args) error {
	counts := &r.pipeline.Feedback
	got := choose(a, map[string]int{
		"GL_PRIMITIVES_GENERATED":                  counts.Generated[0],
		"GL_TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN": counts.Written[0],
	})
	if want := a.int(); got != want {
		return fmt.Errorf("counted %d primitives, expected %d", got, want)
	}
	return nil
}
