package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/variant"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/driver"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/worker"
)

// compileService is spoken between builds of different commits. Fields may be added to its
// types, but one that is renamed or changes its meaning needs a new version.
var compileService = worker.Service[setup, about, job, reply]{Name: "compile", Version: 1}

type setup struct {
	Targets    []string
	Options    result.Options
	KeepCode   bool // fill reply.Code
	TimePasses bool // fill reply.Compiling and reply.Passes in place of reply.Outcomes
	Trace      bool // fill reply.Steps
	// Driver, if set, is the one target, in place of this build's compiler.
	Driver *driver.Target
}

type about struct {
	Targets []result.Target
}

type job struct {
	Path string
	Text string // read from Path if empty
}

type reply struct {
	Hash      result.Hash
	Outcomes  []result.Outcome
	Code      [][]byte      // for each shader of each outcome
	Compiling time.Duration // CPU time, without reading the file
	Passes    []passTime
	// Translating is the CPU time of clang and llvm-spirv, which no other time includes.
	Translating time.Duration
	Steps       []Step
	Metrics     []result.Metric // of a driver, which names them anew for each program
}

type passTime struct {
	Name string
	Time time.Duration
}

// A Step is a program as a pass left it.
type Step struct {
	Target string // empty while the work serves every target
	Pass   string // or, for final code, the shader's stage and variant
	Final  bool
	Text   string
}

// Serve makes this process a worker for the named service.
func Serve(service string) error {
	switch service {
	case compileService.Name:
		return compileService.Serve(openCompiler)
	case verifyService.Name:
		return verifyService.Serve(openChecker)
	}
	return fmt.Errorf("unknown service %q", service)
}

// CompilerOptions returns the library's form of a run's options.
func CompilerOptions(o result.Options, targets []string) compiler.Options {
	return compiler.Options{
		Targets: targets, Disable: o.Disable, Variant: o.Variant, Vulkan: o.Vulkan, FreezeConstants: o.FreezeConstants,
		Validate: o.Validate, ForceSpill: o.ForceSpill,
	}
}

// Targets describes the named targets of this build, or all of them if there are no names.
func Targets(names ...string) ([]result.Target, error) {
	directions := [...]result.Direction{target.LowerIsBetter: result.Lower, target.HigherIsBetter: result.Higher, target.Neutral: result.Neutral}
	var targets []result.Target
	var known []string
	for _, info := range compiler.Targets() {
		known = append(known, info.Name)
		if len(names) > 0 && !slices.Contains(names, info.Name) {
			continue
		}
		t := result.Target{Name: info.Name, Hardware: info.Hardware}
		for _, m := range info.Metrics {
			t.Metrics = append(t.Metrics, result.Metric{Name: m.Name, Better: directions[m.Direction]})
		}
		targets = append(targets, t)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown target %q; the targets are %s; `run`, `ab`, `gate` and `bisect` also take the drivers gl and vulkan, and those of shaderdb.toml", name, strings.Join(known, ", "))
		}
	}
	return targets, nil
}

// CheckOptions returns an error if o names a pass that this build cannot switch off.
func CheckOptions(o result.Options) error {
	var optional []string
	for _, pass := range compiler.Passes() {
		if pass.Optional {
			optional = append(optional, pass.Name)
		}
	}
	for _, name := range o.Disable {
		if !slices.Contains(optional, name) {
			return fmt.Errorf("%q is not a pass that can be switched off; those are %s", name, strings.Join(optional, ", "))
		}
	}
	_, err := variant.Parse(o.Variant)
	return err
}

// A compilerWorker does jobs with this build's compiler.
type compilerWorker struct {
	setup    setup
	options  compiler.Options
	compiler compiler.Compiler
}

func openCompiler(s setup) (about, func(job) reply, error) {
	if s.Driver != nil {
		return openDriver(s)
	}
	targets, err := Targets(s.Targets...)
	w := &compilerWorker{setup: s, options: CompilerOptions(s.Options, nil)}
	w.options.TimePasses = s.TimePasses
	for _, t := range targets {
		w.options.Targets = append(w.options.Targets, t.Name)
	}
	return about{targets}, w.do, cmp.Or(err, CheckOptions(s.Options))
}

func (j job) read() (string, error) {
	if j.Text != "" {
		return j.Text, nil
	}
	return corpus.Read(j.Path)
}

func (j job) parse() (*corpus.Script, result.Hash, error) {
	text, err := j.read()
	if err != nil {
		return nil, 0, err
	}
	script, err := corpus.Parse(j.Path, text)
	return script, result.Hash(corpus.Hash(j.Path, text)), err
}

// hash identifies the job's text, or is zero if there is none to be had.
func (j job) hash() result.Hash {
	text, err := j.read()
	if err != nil {
		return 0
	}
	return result.Hash(corpus.Hash(j.Path, text))
}

func (w *compilerWorker) do(j job) (r reply) {
	outcomes, code := make([]result.Outcome, len(w.options.Targets)), make([][][]byte, len(w.options.Targets))
	entries, err := j.entries(&r)
	for i, name := range w.options.Targets {
		if outcomes[i] = (result.Outcome{Target: name, Status: result.OK}); err != nil {
			outcomes[i] = failure(name, j.Path, err)
		}
	}
	for _, entry := range entries {
		compiled, entryErr := w.compile(entry.Program, &r)
		for i := range outcomes {
			o, err := &outcomes[i], entryErr
			if err == nil {
				err = compiled.Targets[i].Err
			}
			switch {
			case o.Status != result.OK:
			case err != nil:
				// A file has one outcome, so one entry point's failure is the whole file's.
				if *o, code[i] = failure(o.Target, j.Path, err), nil; entry.Name != "" {
					o.Reason = entry.Name + ": " + o.Reason
				}
			default:
				o.Shaders = append(o.Shaders, shadersOf(entry.Name, compiled.Targets[i])...)
				code[i] = w.keep(code[i], entry.Name, compiled.Targets[i], &r)
			}
		}
	}
	if r.Passes == nil {
		r.Outcomes, r.Code = outcomes, slices.Concat(code...)
	}
	return r
}

// entries reads the job's programs, and gives the reply its hash.
func (j job) entries(r *reply) ([]corpus.Entry, error) {
	script, hash, err := j.parse()
	if r.Hash = hash; err != nil {
		return nil, err
	}
	entries, err := script.Entries()
	r.Translating = script.Translating
	return entries, err
}

// keep adds to code and to the reply what the setup asks for besides statistics.
func (w *compilerWorker) keep(code [][]byte, entry string, t compiler.TargetResult, r *reply) [][]byte {
	for _, b := range t.Binaries {
		if w.setup.KeepCode {
			code = append(code, slices.Clone(b.Code))
		}
		if w.setup.Trace {
			listing, err := compiler.Disassemble(t.Target, b)
			if err != nil {
				listing += err.Error() + "\n"
			}
			r.Steps = append(r.Steps, Step{Target: t.Target, Pass: keyOf(entry, b).String(), Final: true, Text: listing})
		}
	}
	return code
}

func (w *compilerWorker) compile(program *compiler.Program, r *reply) (*compiler.Result, error) {
	options := w.options
	if w.setup.Trace {
		options.Observe = func(s compiler.Snapshot) {
			r.Steps = append(r.Steps, Step{Target: s.Target, Pass: s.Pass, Text: s.Text()})
		}
	}
	if !w.setup.TimePasses {
		return w.compiler.Compile(context.Background(), program, options)
	}
	started, startedCPU := time.Now(), worker.CPUTime()
	compiled, err := w.compiler.Compile(context.Background(), program, options)
	if err != nil {
		return nil, err
	}
	spent := worker.CPUTime() - startedCPU
	r.Compiling, r.Passes = r.Compiling+spent, append(r.Passes, passTimes(compiled.PassTimes, time.Since(started)-spent)...)
	return compiled, nil
}

// passTimes takes the time for which this process did not run out of the passes' wall-clock times.
// Another process's turn is far longer than a pass, so it lies in those that seem longest.
func passTimes(measured []compiler.PassTime, idle time.Duration) []passTime {
	times := make([]passTime, len(measured))
	for i, p := range measured {
		times[i] = passTime{QualifiedPass(p.Target, p.Pass), p.Time}
	}
	slices.SortFunc(times, func(a, b passTime) int { return cmp.Compare(b.Time, a.Time) })
	for i := 0; i < len(times) && idle > 0; i++ {
		times[i].Time, idle = max(0, times[i].Time-idle), idle-times[i].Time
	}
	return times
}

// QualifiedPass names a pass as it ran for a target, or for all of them if target is empty.
func QualifiedPass(target, pass string) string {
	if target == "" {
		return pass
	}
	return target + "/" + pass
}

func keyOf(entry string, b compiler.Binary) result.Key {
	if b.Label != "" {
		return result.Key{Entry: entry, Stage: b.Label}
	}
	return result.Key{Entry: entry, Stage: b.Stage.Abbreviation(), Variant: b.Variant}
}

// Success records the code that a target gave.
func Success(t compiler.TargetResult) result.Outcome {
	return result.Outcome{Target: t.Target, Status: result.OK, Shaders: shadersOf("", t)}
}

func shadersOf(entry string, t compiler.TargetResult) []result.Shader {
	shaders := make([]result.Shader, len(t.Binaries))
	for i, b := range t.Binaries {
		values := make(result.Values, len(b.Stats))
		for j, n := range b.Stats {
			values[j] = float64(n)
		}
		shaders[i] = result.Shader{Key: keyOf(entry, b), Code: result.Hash(xxhash.Sum64(b.Code)), Values: values}
	}
	return shaders
}

// failure records an error. The reason leaves the file's path out, so it is the same wherever the corpus is.
func failure(target, path string, err error) result.Outcome {
	o := result.Outcome{Target: target, Status: result.Failed, Reason: err.Error()}
	if unsupported, ok := errors.AsType[*compiler.UnsupportedError](err); ok {
		o.Status, o.Reason = result.Unsupported, unsupported.Feature
	} else if _, ok := errors.AsType[*compiler.InternalError](err); ok {
		o.Status = result.Crashed
	} else if source, ok := errors.AsType[*compiler.Error](err); ok && source.File == path {
		o.Reason = source.Message
		if source.Line > 0 {
			o.Reason = fmt.Sprintf("line %d, column %d: %s", source.Line, source.Column, source.Message)
		}
	}
	return o
}
