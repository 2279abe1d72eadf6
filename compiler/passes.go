package compiler

import (
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/link"
	"github.com/shaderdb/shaderdb/compiler/lower"
	"github.com/shaderdb/shaderdb/compiler/opt"
	"github.com/shaderdb/shaderdb/compiler/target"
)

// A pass is one step of the middle end. It has one of the two functions.
type pass struct {
	PassInfo
	shader  func(m *middleEnd, s *ir.Shader)
	program func(m *middleEnd, p *ir.Program)
}

func required(name, summary string) PassInfo { return PassInfo{Name: name, Summary: summary} }

func optional(name, summary string) PassInfo {
	return PassInfo{Name: name, Summary: summary, Optional: true}
}

// sharedPasses run once for all targets, on vectors and pointers.
var sharedPasses = []pass{
	{
		PassInfo: required("inline", "Inlines every call, and turns early returns into breaks."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.fail(m.inliner.Run(&m.rewriter, s)) },
	},
	{
		PassInfo: optional("forward_copies", "Reads the original in place of a private copy that never changes."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.copyForwarder.Run(&m.rewriter, s) },
	},
	{
		PassInfo: required("split_copies", "Turns the copies of aggregates that could be values into loads and stores."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.splitter.Run(&m.rewriter, s, false) },
	},
	{
		PassInfo: required("promote", "Turns variables into SSA values, and moves output stores to the end."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.fail(m.promoter.Run(&m.rewriter, s)) },
	},
	{
		PassInfo: required("memcpy", "Drops a kernel's needless copies of memory, and turns the rest into loads and stores."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.copyExpander.Run(&m.rewriter, s) },
	},
	{
		PassInfo: optional("recover", "Promotes the private variables that a kernel reaches by address."),
		shader:   (*middleEnd).recoverVariables,
	},
	{
		PassInfo: optional("flatten", "Turns loops that run once into ifs."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.flattener.Run(&m.rewriter, s) },
	},
}

// registerPasses follow sharedPasses, once for all the targets that are hardware. They make code
// longer so that arrays can live in registers.
var registerPasses = []pass{
	{
		PassInfo: required("expand_copies", "Turns the other copies into loads and stores."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.splitter.Run(&m.rewriter, s, true) },
	},
	{
		PassInfo: optional("unroll", "Unrolls loops whose trips can be counted."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.unroller.Run(&m.rewriter, s) },
	},
	{
		PassInfo: required("expand_indices", "Turns dynamic indices into small arrays into selects."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.expander.Run(&m.rewriter, s) },
	},
	{
		PassInfo: required("promote_arrays", "Promotes the variables whose indices have become constant."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.fail(m.promoter.Run(&m.rewriter, s)) },
	},
	{
		PassInfo: optional("recover_arrays", "Recovers again, now that more offsets are constant."),
		shader:   (*middleEnd).recoverVariables,
	},
	{
		PassInfo: required("address", "Gives a kernel's accesses offsets in place of addresses."),
		program:  func(m *middleEnd, p *ir.Program) { m.addresser.Run(&m.rewriter, p) },
	},
	{
		PassInfo: optional("singles", "Computes a kernel's doubles in floats, where the result is the same."),
		shader:   func(m *middleEnd, s *ir.Shader) { opt.PreferSingles(&m.rewriter, s) },
	},
}

// algebra is no pass of its own: the builder applies the rules during each of targetPasses.
var algebra = optional("algebra", "Applies the algebraic rules, in every pass from lower until float_integers.")

// targetPasses run for each target, as its capabilities steer them.
var targetPasses = []pass{
	{
		PassInfo: optional("narrow", "Computes mediump arithmetic in 16 bits."),
		shader:   func(m *middleEnd, s *ir.Shader) { opt.Narrow(&m.rewriter, s, m.target) },
	},
	{
		PassInfo: required("lower", "Replaces pointers, vectors and the ops that the target lacks."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.lowerer.Run(&m.rewriter, s, m.target) },
	},
	{
		PassInfo: required("atomics", "Turns the atomics on floats that the target lacks into loops."),
		shader:   func(m *middleEnd, s *ir.Shader) { lower.ExpandAtomics(&m.rewriter, s, m.target) },
	},
	{
		PassInfo: required("resize", "Computes 8, 16 and 64-bit integers, and doubles, in 32-bit integers."),
		shader: func(m *middleEnd, s *ir.Shader) {
			if !m.target.FloatIntegers {
				m.fail(m.resizer.Run(&m.rewriter, s, m.target))
			}
		},
	},
	{
		PassInfo: optional("forward_memory", "Removes loads of what is at hand, stores that nothing sees, and needless fences."),
		shader: func(m *middleEnd, s *ir.Shader) {
			opt.TrimBarriers(s)
			m.memoryForwarder.Run(&m.rewriter, s)
		},
	},
	{
		PassInfo: optional("narrow_carried", "Carries halves through ifs and loops in 16 bits."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.carryNarrower.Run(&m.rewriter, s) },
	},
	{
		PassInfo: optional("propagate", "Replaces inputs that are constants, uniforms or copies of others."),
		program:  func(m *middleEnd, p *ir.Program) { m.propagator.Run(&m.rewriter, p) },
	},
	{
		PassInfo: optional("branches", "Uses what conditions imply, and drops what loops carry needlessly."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.branches.Run(&m.rewriter, s) },
	},
	{
		PassInfo: optional("selects", "Turns cheap ifs into selects and conditional discards."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.converter.Run(&m.rewriter, s, m.target) },
	},
	{
		PassInfo: optional("reassociate", "Regroups float sums and products."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.reassociator.Run(&m.rewriter, s) },
	},
	{
		PassInfo: optional("hoist", "Moves arithmetic from the fragment shader to the stage before."),
		program: func(m *middleEnd, p *ir.Program) {
			if !m.target.Vec4 {
				m.hoister.Run(&m.rewriter, p)
			}
		},
	},
	{
		PassInfo: optional("prune", "Drops the outputs that nothing reads."),
		program:  func(_ *middleEnd, p *ir.Program) { link.Prune(p) },
	},
	{
		PassInfo: optional("motion", "Merges code across arms, sinks it into them, and hoists it from loops."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.mover.Run(&m.rewriter, s) },
	},
}

// latePasses follow targetPasses. They make forms that the algebraic rules would undo, so those are off.
var latePasses = []pass{
	{
		PassInfo: required("float_integers", "Computes integers as whole floats, for a target that has no others."),
		shader: func(m *middleEnd, s *ir.Shader) {
			if m.target.FloatIntegers {
				m.floater.Run(&m.rewriter, s)
			}
		},
	},
	{
		PassInfo: optional("fuse", "Fuses multiplies into adds."),
		shader:   func(m *middleEnd, s *ir.Shader) { m.fuser.Run(&m.rewriter, s) },
	},
	{
		PassInfo: optional("vectorize", "Joins loads, and stores, at neighbouring addresses."),
		shader: func(m *middleEnd, s *ir.Shader) {
			m.loadVectorizer.Run(&m.rewriter, s, m.target)
			m.storeVectorizer.Run(&m.rewriter, s, m.target)
		},
	},
	{
		PassInfo: optional("group_accesses", "Gives neighbouring accesses to a resource that differs between invocations one loop."),
		shader: func(m *middleEnd, s *ir.Shader) {
			if m.target.UniformResources {
				m.grouper.Run(&m.rewriter, s)
			}
		},
	},
	{
		PassInfo: required("sweep", "Drops dead code, and refuses types and texel offsets that the target lacks."),
		shader: func(m *middleEnd, s *ir.Shader) {
			m.rewriter.Compact(s, s.Entry())
			m.fail(lower.CheckLeftovers(s, m.target))
		},
	},
	{
		PassInfo: optional("pack", "Packs varyings into fewer slots."),
		program:  func(m *middleEnd, p *ir.Program) { link.Pack(p, m.target.Vec4) },
	},
}

// portablePasses names those of targetPasses and latePasses that run for a portable target.
var portablePasses = []string{"lower", "branches", "selects", "motion", "sweep"}

// hardwarePasses names those that do not run for a recompiled target. They take a seventh of its time, for 1% of its instructions.
var hardwarePasses = []string{"reassociate", "hoist"}

// passOrder says why the passes stand as they do. A test holds the tables to it.
var passOrder = []struct{ first, then, because string }{
	{"inline", "forward_copies", "every later pass sees one function"},
	{"forward_copies", "split_copies", "it looks for whole copies"},
	{"expand_copies", "expand_indices", "only loads and stores are expanded"},
	{"split_copies", "promote", "only loads and stores are promoted"},
	{"promote", "flatten", "the flags of switches and returns fold once they are values"},
	{"promote", "memcpy", "the length of a copy may be a constant in a variable"},
	{"memcpy", "recover", "only loads and stores are given types"},
	{"recover", "unroll", "a loop that indexes a private array may have more trips"},
	{"recover_arrays", "address", "what is still reached by address goes to scratch memory"},
	{"address", "lower", "targets take offsets"},
	{"promote", "unroll", "trips are counted on values"},
	{"unroll", "expand_indices", "unrolling makes indices constant for nothing"},
	{"expand_indices", "promote_arrays", "a variable with a dynamic index stays in memory"},
	{"promote_arrays", "lower", "what is still a private variable goes to scratch memory"},
	{"lower", "propagate", "stages are linked one scalar at a time"},
	{"propagate", "branches", "a constant input may decide a branch"},
	{"branches", "selects", "an if that is decided needs no select"},
	{"selects", "reassociate", "sums and products are regrouped within a block"},
	{"reassociate", "hoist", "regrouping brings uniforms together"},
	{"propagate", "prune", "it leaves outputs unread"},
	{"hoist", "prune", "it leaves outputs unread"},
	{"prune", "motion", "dead outputs would hold values in outer scopes"},
	{"reassociate", "fuse", "a fused multiply-add cannot be regrouped"},
	{"motion", "vectorize", "loads are joined within a block"},
	{"reassociate", "float_integers", "whole floats are exact only as they are grouped"},
	{"float_integers", "vectorize", "loads are joined by the offsets that it makes"},
	{"resize", "forward_memory", "memory is followed a word at a time"},
	{"forward_memory", "branches", "a forwarded constant may decide a branch"},
	{"narrow", "narrow_carried", "it leaves conversions at the edges of regions"},
	{"vectorize", "group_accesses", "joined accesses may need no group"},
	{"sweep", "pack", "a dead load would keep its word"},
	{"narrow", "lower", "the algebraic rules mix precise operands with relaxed ones"},
	{"lower", "sweep", "64-bit code that folds or dies is no reason to refuse a program"},
	{"lower", "atomics", "a half is found in its word by its offset"},
	{"atomics", "resize", "its loops may compute with doubles"},
	{"lower", "resize", "pairs are made of scalars, and small accesses of offsets"},
}

// A middleEnd runs the pass tables. It keeps its memory between programs.
type middleEnd struct {
	rewriter ir.Rewriter
	target   *ir.Capabilities
	copy     ir.Program
	err      error

	inliner       opt.Inliner
	promoter      opt.Promoter
	flattener     opt.LoopFlattener
	unroller      opt.Unroller
	expander      lower.IndexExpander
	resizer       lower.Resizer
	lowerer       lower.Lowerer
	floater       lower.Floater
	propagator    link.Propagator
	branches      opt.BranchSimplifier
	converter     opt.IfConverter
	reassociator  opt.Reassociator
	hoister       link.Hoister
	mover         opt.CodeMover
	fuser         opt.Fuser
	copyForwarder opt.CopyForwarder
	splitter      lower.CopySplitter

	copyExpander lower.CopyExpander
	recoverer    lower.Recoverer
	addresser    lower.Addresser

	memoryForwarder opt.MemoryForwarder
	carryNarrower   opt.CarryNarrower
	grouper         lower.AccessGrouper
	loadVectorizer  opt.LoadVectorizer
	storeVectorizer opt.StoreVectorizer
}

// optimize runs the passes that serve every target.
func (m *middleEnd) optimize(job *target.Job) error {
	m.configure(&noTarget, false)
	return m.run(job, sharedPasses, job.Program)
}

// optimizeFunction runs those passes on a library's function, and leaves the calls that it makes.
func (m *middleEnd) optimizeFunction(job *target.Job) error {
	m.configure(&noTarget, false)
	err := m.run(job, sharedPasses[1:], job.Program)
	s := job.Program.Shader(ir.Compute)
	m.rewriter.Compact(s, s.Entry())
	return err
}

// maxRecoveries is how many pointers deep a variable may be found. Promoting one shows where the pointers in it lead.
const maxRecoveries = 4

func (m *middleEnd) recoverVariables(s *ir.Shader) {
	for i := 0; i < maxRecoveries && m.err == nil && m.recoverer.Run(&m.rewriter, s); i++ {
		m.fail(m.promoter.Run(&m.rewriter, s))
	}
}

// favorRegisters runs the passes that serve all hardware.
func (m *middleEnd) favorRegisters(job *target.Job) error {
	m.configure(&noTarget, false)
	return m.run(job, registerPasses, job.Program)
}

// noTarget leaves the builder free to make anything.
var noTarget ir.Capabilities

// lower returns the optimized program of a job in the form that a target takes. It works on
// a copy if the program is needed again.
func (m *middleEnd) lower(job *target.Job, capabilities *ir.Capabilities, neededAgain bool) (*ir.Program, error) {
	p := job.Program
	if neededAgain {
		m.copy.CopyFrom(p)
		p = &m.copy
	}
	m.configure(capabilities, job.Enabled(algebra.Name))
	if err := m.run(job, targetPasses, p); err != nil {
		return nil, err
	}
	m.configure(capabilities, false)
	return p, m.run(job, latePasses, p)
}

func (m *middleEnd) configure(capabilities *ir.Capabilities, simplify bool) {
	m.target, m.rewriter.Builder.Simplify = capabilities, simplify
	lower.Configure(&m.rewriter.Builder, capabilities)
}

func (m *middleEnd) run(job *target.Job, passes []pass, p *ir.Program) error {
	m.err = nil
	for i := 0; i < len(passes) && m.err == nil; i++ {
		pass := &passes[i]
		switch {
		case pass.Optional && !job.Enabled(pass.Name), m.target.Portable && !slices.Contains(portablePasses, pass.Name),
			m.target.Recompiled && slices.Contains(hardwarePasses, pass.Name):
			continue
		case pass.program != nil:
			pass.program(m, p)
		default:
			for s := range p.Shaders() {
				pass.shader(m, s)
			}
		}
		if m.err == nil {
			m.fail(validate(job, pass.Name, p))
		}
		if m.err == nil {
			m.fail(job.Finished(pass.Name, p))
		}
	}
	return m.err
}

// fail records the first error.
func (m *middleEnd) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

func validate(job *target.Job, pass string, p *ir.Program) error {
	if !job.Validate {
		return nil
	}
	if err := p.Validate(); err != nil {
		return fmt.Errorf("invalid IR after %s: %w", pass, err)
	}
	return nil
}

func allPasses() []pass {
	return slices.Concat(sharedPasses, registerPasses, []pass{{PassInfo: algebra}}, targetPasses, latePasses)
}

// middlePasses describes the pass tables.
func middlePasses() (infos []PassInfo) {
	for _, pass := range allPasses() {
		infos = append(infos, pass.PassInfo)
	}
	return infos
}
