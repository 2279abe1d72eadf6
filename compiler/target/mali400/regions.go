package mali400

import "github.com/shaderdb/shaderdb/compiler/mach"

// regions turns markers into jumps, for either processor.
type regions struct {
	open   []openRegion
	breaks []int // of the open loops
}

type openRegion struct {
	start  int // a loop's first instruction, or the branch that an if has yet to aim
	loop   bool
	breaks int
}

// A jumper is what [regions] needs of an emitter. Branches are known by their instructions.
type jumper interface {
	// here returns the next instruction.
	here() int
	// jump adds a jump, and returns it; or -1 if it would never be reached.
	jump(to int) int
	// land aims a branch at the next instruction.
	land(branch int)
}

// mark carries out a marker. The branch of an if is the last instruction.
func (r *regions) mark(kind mach.Kind, j jumper) {
	top := len(r.open) - 1
	land := func(branch int) {
		if branch >= 0 {
			j.land(branch)
		}
	}
	switch kind {
	case mach.If:
		r.open = append(r.open, openRegion{start: j.here() - 1})
	case mach.Else:
		skip := j.jump(0)
		land(r.open[top].start)
		r.open[top].start = skip
	case mach.EndIf:
		land(r.open[top].start)
		r.open = r.open[:top]
	case mach.Loop:
		r.open = append(r.open, openRegion{j.here(), true, len(r.breaks)})
	case mach.Break:
		r.breaks = append(r.breaks, j.jump(0))
	case mach.Continue:
		for !r.open[top].loop {
			top--
		}
		j.jump(r.open[top].start)
	case mach.EndLoop: // The body ends in a jump of its own.
		for _, branch := range r.breaks[r.open[top].breaks:] {
			land(branch)
		}
		r.breaks, r.open = r.breaks[:r.open[top].breaks], r.open[:top]
	}
}
