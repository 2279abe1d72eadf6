package link

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// linkVaryings matches and places the interface between two stages. Either may be nil.
func (l *Linker) linkVaryings(producer, consumer *Stage) {
	var inputs, outputs []port
	if producer != nil {
		outputs = producer.outputs
	}
	if consumer != nil {
		inputs = consumer.inputs
	}
	var slots, readSlots varyingSlots
	slots.reserveLocated(outputs)
	readSlots.reserveLocated(inputs)
	slots.add(&readSlots)
	if producer != nil && consumer != nil {
		position := 0
		for i := range inputs {
			if inputs[i].builtin == 0 {
				l.match(&inputs[i], position, outputs)
				position++
			}
		}
		if !l.pipeline {
			l.matchBuiltins(producer, consumer)
		}
	}

	// What the next stage does not read needs no place, unless something else can see it.
	visible := consumer == nil || l.out.Separable || producer != nil && producer.Shader.Stage == ir.TessControl
	var room [64]*port
	wanted := room[:0]
	for i := range outputs {
		if p := &outputs[i]; p.builtin == 0 && !p.placed && (p.peer != nil && p.peer.used || p.used && visible || p.captured()) {
			wanted = append(wanted, p)
		}
	}
	for i := range inputs {
		if p := &inputs[i]; p.builtin == 0 && !p.placed && p.peer == nil && p.used {
			wanted = append(wanted, p)
		}
	}
	slots.place(wanted)
	for i := range inputs {
		if p := &inputs[i]; p.peer != nil && !p.placed {
			p.placed, p.slot, p.component = p.peer.placed, p.peer.slot, p.peer.component
		}
	}
}

// match finds the output that feeds an input, by location or else by name, and checks that the two agree.
func (l *Linker) match(in *port, position int, outputs []port) {
	v := in.owner
	i := slices.IndexFunc(outputs, func(out port) bool {
		if in.placed {
			return out.placed && out.slot == in.slot && out.component == in.component
		}
		return out.name == in.name && out.owner.IsBlock() == v.IsBlock() && out.owner.InterfaceName() == v.InterfaceName()
	})
	if i < 0 && l.pipeline && !in.placed {
		// Drivers lay out each side of a pipeline in order, and applications have come to rely on that.
		i = nthVarying(outputs, position)
		if i >= 0 && (outputs[i].peer != nil || !types.Equivalent(in.typ, outputs[i].typ, false)) {
			return
		}
	}
	if i < 0 {
		sameBlock := func(out port) bool { return out.owner.IsBlock() && out.owner.InterfaceName() == v.InterfaceName() }
		needed := v.Used && l.strict || v.Active && !l.version.AtLeast(130, 0)
		if !l.pipeline && (needed || v.IsBlock() && slices.ContainsFunc(outputs, sameBlock)) {
			v.Failf("the input %s has no matching output in the stage before", in.name)
		}
		return
	}
	out := &outputs[i]
	in.peer, out.peer = out, in
	if l.pipeline && in.placed {
		return
	}
	differing := types.Patch
	if !l.version.AtLeast(440, 310) {
		differing |= types.Flat | types.NoPerspective
	}
	if !l.version.AtLeast(430, 300) {
		differing |= types.Sample
	}
	if !l.version.AtLeast(420, 300) && !out.owner.Unit.InvariantAll {
		differing |= types.Invariant
	}
	switch differing &= in.Qual ^ out.Qual; {
	case !types.Equivalent(in.typ, out.typ, false):
		v.Failf("the input %s is %s, but the output is %s", in.name, in.typ, out.typ)
	case in.used && !out.owner.Used && l.strict && !l.version.AtLeast(130, 100):
		v.Failf("the varying %s is read, but never written", in.name)
	case in.used && out.Layout.Get(types.Stream, 0) != 0:
		v.Failf("%s goes to a stream that is not rasterized", in.name)
	case differing != 0:
		v.Failf("%s is %s in only one of two stages", in.name, differing)
	case v.IsBlock() && out.owner.InterfaceName() == v.InterfaceName() &&
		(!sameMemberNames(v.Type.Base(), out.owner.Type.Base()) || in.location() != out.location()):
		v.Failf("the block %s differs from that of the stage before", v.InterfaceName())
	}
}

// nthVarying returns the index of a port, counting only those that are not built in, or -1.
func nthVarying(ports []port, n int) int {
	for i := range ports {
		if ports[i].builtin == 0 {
			if n--; n < 0 {
				return i
			}
		}
	}
	return -1
}

// matchBuiltins applies the rules about the built-in variables that pass between two stages.
func (l *Linker) matchBuiltins(producer, consumer *Stage) {
	written, read := producer.perVertex[1], consumer.perVertex[0]
	if written != nil && read != nil && !sameMemberNames(written, read) {
		consumer.failf("gl_PerVertex differs from that of the stage before")
	}
	for i := range consumer.inputs {
		switch in := &consumer.inputs[i]; {
		case in.builtin == 0 || !in.used:
		case in.owner.PerVertex && l.strict && !l.version.ES && read == nil && (written != nil || l.out.Separable):
			in.owner.Failf("gl_PerVertex must be redeclared, as the program is separable or the stage before does so")
		case in.owner.PerVertex && written != nil && written.Field(in.name) < 0:
			in.owner.Failf("%s is left out of the gl_PerVertex of the stage before", in.name)
		}
	}
	l.checkColorInterpolation(producer, consumer)
	l.checkInvariantBuiltins(producer, consumer)
}

// checkColorInterpolation requires the front, back and fragment forms of a color to be interpolated alike.
func (l *Linker) checkColorInterpolation(producer, consumer *Stage) {
	if l.version.AtLeast(440, 100) || consumer.Shader.Stage != ir.Fragment {
		return
	}
	var first [2]*port
	for _, ports := range [...][]port{producer.outputs, consumer.inputs} {
		for i := range ports {
			p, slot := &ports[i], builtin.Variables[ports[i].builtin].Slot
			if slot < ir.SlotColor || slot > ir.SlotBackColor+1 || !p.used {
				continue
			}
			if other := &first[(slot-ir.SlotColor)%2]; *other == nil {
				*other = p
			} else if ((*other).Qual^p.Qual)&types.Interpolation != 0 {
				p.owner.Failf("%s and %s are interpolated differently", (*other).name, p.name)
			}
		}
	}
}

// checkInvariantBuiltins applies GLSL ES 1.00's rule that a fragment's built-in is invariant only if its source is.
func (l *Linker) checkInvariantBuiltins(producer, consumer *Stage) {
	if l.version.Number != 100 {
		return
	}
	invariant := func(s *Stage, name string) bool {
		return slices.ContainsFunc(s.Globals, func(v *ast.Var) bool { return v.Name == name && v.Is(types.Invariant) })
	}
	for _, pair := range [...][2]string{{"gl_FragCoord", "gl_Position"}, {"gl_PointCoord", "gl_PointSize"}} {
		if invariant(consumer, pair[0]) && !invariant(producer, pair[1]) && !producer.Units[0].InvariantAll {
			consumer.failf("%s can be invariant only if %s is", pair[0], pair[1])
		}
	}
}
