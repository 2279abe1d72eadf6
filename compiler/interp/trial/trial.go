// Package trial checks that an executor behaves like a program's IR on seeded inputs.
//
// A [Reference] runs the IR in the interpreter, which tracks how far every result may
// rightly differ, and keeps the [Trial]s that reach something new. A [Candidate], whether
// machine code or the IR after some passes, is then given the same inputs and must land within
// those bounds.
//
// Linking moves and removes varyings, so only what can be seen from outside is compared:
// what the fixed stages read, what is captured, fragments and memory. Each stage is fed the
// outputs of the one before it on the same side. No rasterizer stands between: the last
// vertices are taken three at a time and put at seeded places on the screen, so the
// fragment shader runs whatever positions they have.
package trial

import (
	"errors"
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/interp"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Reference is what a program does on a set of inputs.
type Reference struct {
	Leeway

	plan          *plan
	searched      bool
	subgroupSizes [ir.NumStages]int // that the trials were run with

	trials []*trial
	failed *trial
	tally  tally
	// obstacle is why the last trial that was thrown away was of no use.
	obstacle error
	// inOrder says that the program races, and that the trials show just one of its right outcomes. A
	// candidate that reaches it is right. One that does not may be right too, which is then the obstacle.
	inOrder bool
}

// A Leeway is what hardware may do beyond rounding its 32-bit floats differently.
type Leeway struct {
	// Halves allows for candidates that do the relaxed arithmetic of a fragment shader in 16 bits.
	Halves bool
	// FloatIntegers is as in [interp.Machine].
	FloatIntegers bool
	// Projects allows for positions that have been to the window and back.
	Projects bool

	onlyHalves bool
}

// InHalves returns the reference for candidates whose fragment shaders have only half floats. Its
// bounds are often too loose to be conclusive.
func (r *Reference) InHalves() *Reference {
	loose := &Reference{Leeway: r.Leeway, plan: r.plan}
	loose.onlyHalves = true
	return loose
}

// A trial is one draw or dispatch of the reference.
type trial struct {
	*run
	tracker *interp.Tracker
	spent   int64

	projects bool
}

// The search for inputs goes on until several seeds in a row add under a hundredth to what has
// been reached, or it has had its share of work.
// A program that has shown nothing definite yet gets more.
const (
	minTrials      = 4
	patience       = 4
	maxSeeds       = 48
	trialBudget    = 1_000_000 // instructions, counting one for a subgroup
	searchWork     = 500_000
	desperateSeeds = 8 * maxSeeds
	desperateWork  = 60 * searchWork
	longBudget     = 12 * trialBudget // for a program that has yet to end
	budgetHeadroom = 200              // for a candidate, whose threads are narrower and whose instructions do less
)

var (
	errSpoiled    = errors.New("its invocations race, or write memory on a path that is not sure")
	errOtherOrder = errors.New("its invocations race, and the outcome is not that of the interpreter's order")
)

// NewReference returns the reference for a program, which must stay as it is while that is in use.
func NewReference(p *ir.Program) *Reference { return &Reference{plan: newPlan(p)} }

// KeepW gives triangles the w that the program's vertices have, where it has inputs without perspective.
// Trials otherwise make w up, which is unfair to a candidate that uses it to undo the perspective.
func (r *Reference) KeepW() {
	if s := r.plan.program.Shader(ir.Fragment); s != nil && s != r.plan.first {
		for _, v := range s.Vars {
			r.plan.keepsW = r.plan.keepsW || v.Mode == ir.Input && v.Interp == ir.NoPerspective
		}
	}
}

func (r *Reference) search(subgroupSizes [ir.NumStages]int) {
	if r.explore(subgroupSizes, false); len(r.trials) == 0 && errors.Is(r.obstacle, errSpoiled) {
		r.explore(subgroupSizes, true)
	}
}

// explore runs the program on as many inputs as it takes to stop finding new behaviour.
func (r *Reference) explore(subgroupSizes [ir.NumStages]int, inOrder bool) {
	pl, machine := r.plan, interp.New(r.plan.program)
	*r = Reference{Leeway: r.Leeway, plan: pl, searched: true, subgroupSizes: subgroupSizes, inOrder: inOrder}
	machine.SubgroupSizes, machine.FloatIntegers = subgroupSizes, r.FloatIntegers
	work, triangles := 0, numTriangles
	for n, idle := uint64(0), 0; n < desperateSeeds && work < pl.mostWork(); n++ {
		coverage, wasConclusive := machine.Coverage(), r.tally.isConclusive()
		if (wasConclusive || !pl.hasResults || r.onlyHalves) && len(r.trials) >= 2 && (idle >= patience || work > searchWork || n >= maxSeeds) {
			break
		}
		faint := n >= 2 && n%4 != 1 && !wasConclusive
		sized := n%2 == 1 && (n >= 2 && !wasConclusive || pl.first.Stage == ir.Compute && pl.program.Vulkan || pl.first.Kernel)
		t := &trial{run: pl.newRun(recipe{n, triangles, faint, sized}), tracker: interp.NewTracker()}
		t.tracker.Halves, t.tracker.InOrder, t.tracker.UndoesPerspective = r.Halves, inOrder, pl.keepsW
		t.tracker.OnlyHalves, t.projects = r.onlyHalves, r.Projects
		machine.Tracker = t.tracker
		budget := int64(trialBudget)
		if n == minTrials && len(r.trials) == 0 && errors.Is(r.obstacle, gpu.ErrEndless) {
			budget = longBudget
		}
		err := t.execute(machine, budget, t)
		t.spent = budget - t.env.Budget
		if work += t.tracker.Work + int(t.spent); t.tracker.Work > searchWork/minTrials {
			triangles = 1 // new uniforms are worth more than new vertices
		}
		if err == nil && t.tracker.Spoiled {
			err = errSpoiled
		}
		if err != nil {
			r.obstacle = err
			continue
		}
		self := comparison{want: t, got: t.run, captures: pl.program.Captures, tally: r.tally}
		self.compare()
		news, breakthrough := machine.Coverage()-coverage, !wasConclusive && self.tally.improvesOn(&r.tally)
		if len(r.trials) < minTrials || news > 0 || breakthrough {
			r.trials, r.tally = append(r.trials, t), self.tally
		}
		if idle++; news > coverage/100 {
			idle = 0
		}
	}
}

// Inconclusive says why agreeing with the reference would prove too little, or returns nil.
// Every stage that has results must have given some that are known to about a hundredth.
// A program without any instruction that could give a result is checked in full by leaving all as it was.
func (r *Reference) Inconclusive() error {
	if !r.searched {
		r.search(r.subgroupSizes)
	}
	switch {
	case r.tally.isConclusive(), len(r.trials) > 0 && !r.plan.hasResults:
		return nil
	case len(r.trials) == 0:
		return r.obstacle
	}
	for stage, n := range r.tally {
		if n.results > 0 && n.definite == 0 {
			return fmt.Errorf("no result of the %s shader is defined", ir.Stage(stage))
		}
	}
	return errors.New("it has no results")
}

// A Candidate is another form of the reference's program.
type Candidate struct {
	Executor gpu.Executor
	// Captures are the program's as the candidate has them.
	Captures []ir.Capture
	// ReadsUndefined is passed on in [gpu.Env].
	ReadsUndefined bool

	strayed bool // it has run out of budget where the reference lost its way
}

// Interpreted returns the candidate that interprets IR.
func Interpreted(p *ir.Program) Candidate {
	return Candidate{Executor: interp.New(p), Captures: p.Captures}
}

// Check runs a candidate on the reference's inputs. It returns a [*Mismatch] or the executor's error.
func (r *Reference) Check(c Candidate) error {
	var sizes [ir.NumStages]int
	if r.plan.seesSubgroups {
		for s := range r.plan.program.Shaders() {
			sizes[s.Stage] = c.Executor.SubgroupSize(s.Stage)
		}
	}
	if !r.searched || sizes != r.subgroupSizes {
		r.search(sizes)
	}
	for _, t := range r.trials {
		err := t.check(&c)
		if _, differs := errors.AsType[*Mismatch](err); r.inOrder && (differs || errors.Is(err, gpu.ErrEndless)) {
			r.trials, r.tally, r.obstacle = nil, tally{}, errOtherOrder
			break
		}
		if err != nil {
			r.failed = t
			return err
		}
	}
	return nil
}

// Recheck is Check on only the inputs that the last candidate failed on, if those serve every candidate.
func (r *Reference) Recheck(c Candidate) error {
	if r.failed == nil || r.plan.seesSubgroups {
		return r.Check(c)
	}
	return r.failed.check(&c)
}

func (t *trial) check(c *Candidate) error {
	got := t.plan.newRun(t.recipe)
	got.env.ReadsUndefined = c.ReadsUndefined
	budget := t.plan.widest * (t.spent + 1000)
	// Running on where the reference is lost proves nothing. A counter of halves often does, and so will what did before.
	if t.tracker.Lost && (t.tracker.OnlyHalves || c.strayed) {
		budget *= budgetHeadroom / 20
	} else {
		budget *= budgetHeadroom
	}
	switch err := got.execute(c.Executor, budget, t); {
	case errors.Is(err, gpu.ErrEndless) && t.tracker.Lost:
		c.strayed = true
		return nil
	case err != nil:
		return err
	}
	pair := comparison{want: t, got: got, captures: c.Captures}
	if pair.compare(); pair.mismatch != nil {
		return pair.mismatch
	}
	return nil
}

// Alike checks that a program behaves after a change as it did before, and that this was
// seen in defined results. It serves tests of passes.
func Alike(before, after *ir.Program) error {
	r := NewReference(before)
	if s := after.Shader(ir.Fragment); s != nil {
		r.Halves = s.Entry().Has(ir.OpF2F)
	}
	if err := r.Check(Interpreted(after)); err != nil {
		return err
	}
	if err := r.Inconclusive(); err != nil {
		return fmt.Errorf("the programs cannot be compared: %w", err)
	}
	return nil
}
