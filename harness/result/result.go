// Package result is the model of a run, which the database, run files and reports all share.
//
// A run holds programs, a program holds an outcome for each target, and an outcome holds a
// shader for each entry point, stage and variant. The model knows no compiler: a target brings
// the names and directions of its metrics with it.
package result

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
)

// A Run is the result of compiling a corpus with one build and one set of options.
type Run struct {
	Info
	Targets  []Target  `json:"targets"`
	Programs []Program `json:"programs"` // sorted by name
	Timing   *Timing   `json:"timing,omitempty"`
	Checks   []Check   `json:"checks,omitempty"`
	// Unstable names programs that gave different code when the same build compiled them twice.
	Unstable []string `json:"unstable,omitempty"`
	// Wavering names those for which a driver's figures then differed, but by less than [WaverPercent].
	Wavering []string `json:"wavering,omitempty"`
}

// Info says what a run measured, and where. Whatever is unknown is zero.
type Info struct {
	ID      int       `json:"-"` // its number in the database that it came from
	Label   string    `json:"label,omitempty"`
	Commit  string    `json:"commit,omitempty"`
	Dirty   bool      `json:"dirty,omitempty"` // built with uncommitted changes
	Build   Hash      `json:"build,omitempty"` // of the compiler's executable
	Options Options   `json:"options,omitzero"`
	Corpus  Corpus    `json:"corpus"`
	Machine string    `json:"machine,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Complete is false if the run stopped before its last program.
	Complete bool `json:"complete"`
}

// Corpus identifies a set of programs, and says where they were found.
type Corpus struct {
	Digest Hash     `json:"digest,omitempty"` // of the programs' names and hashes
	Paths  []string `json:"paths,omitempty"`  // absolute
	Root   string   `json:"root,omitempty"`   // if one was given
	Shard  string   `json:"shard,omitempty"`  // such as "2/8"
	Import *Import  `json:"import,omitempty"` // if the programs are those that a log mentions
	Whole  Hash     `json:"whole,omitempty"`  // for a shard, the digest of the corpus that it is part of
}

// A Target is a back end or a driver.
type Target struct {
	Name     string `json:"name"`
	Hardware string `json:"hardware,omitempty"`
	// Driver is the name and version of a driver. It is empty for our own back ends, the only
	// targets whose code can be executed.
	Driver  string   `json:"driver,omitempty"`
	Metrics []Metric `json:"metrics"`
}

// Metric returns the index of the named metric in a shader's values, or -1.
func (t *Target) Metric(name string) int {
	return slices.IndexFunc(t.Metrics, func(m Metric) bool { return m.Is(name) })
}

// Adopt puts the values of shaders, which follow some metrics, in the order of the target's. It adds
// those that are new, since a driver's metrics are only known from the shaders that it has seen.
func (t *Target) Adopt(metrics []Metric, shaders []Shader) {
	if len(metrics) <= len(t.Metrics) && slices.Equal(metrics, t.Metrics[:len(metrics)]) {
		return
	}
	for _, m := range metrics {
		if t.Metric(m.Name) < 0 {
			t.Metrics = append(slices.Clip(t.Metrics), m)
		}
	}
	for i, s := range shaders {
		shaders[i].Values = slices.Repeat(Values{math.NaN()}, len(t.Metrics))
		for j, value := range s.Values {
			shaders[i].Values[t.Metric(metrics[j].Name)] = value
		}
	}
}

// Primary returns the index of the metric that stands for the size of the code.
func (t *Target) Primary() int {
	// r600 and radeonsi count no instructions.
	return cmp.Or(t.Metric("inst")+1, t.Metric("alu_groups")+1, t.Metric("code size")+1, 1) - 1
}

// A Metric is a statistic of compiled code.
type Metric struct {
	Name   string    `json:"name"`
	Better Direction `json:"better"`
}

// Is reports whether the metric has a name, in any case. Drivers spell the count of instructions in three ways.
func (m Metric) Is(name string) bool {
	isCount := func(name string) bool { return name == "inst" || name == "instrs" || name == "instructions" }
	return strings.EqualFold(m.Name, name) || isCount(name) && isCount(m.Name)
}

// A Direction says which way a metric improves.
type Direction string

// The directions.
const (
	Lower   Direction = "lower"
	Higher  Direction = "higher"
	Neutral Direction = "neutral"
)

// Harm returns change with its sign set so that more is worse. A neutral metric counts a rise.
func (d Direction) Harm(change float64) float64 {
	if d == Higher {
		return -change
	}
	return change
}

// A Program is one file of a corpus.
type Program struct {
	Name     string        `json:"name"`
	Path     string        `json:"-"` // as reached from the arguments; known only to the process that made the run
	Hash     Hash          `json:"hash,omitempty"`
	CPU      time.Duration `json:"cpu_ns,omitempty"` // for all targets, which share most of the work
	Outcomes []Outcome     `json:"outcomes"`
}

// Outcome returns what became of p on a target, or nil if that was not tried.
func (p *Program) Outcome(target string) *Outcome {
	for i := range p.Outcomes {
		if p.Outcomes[i].Target == target {
			return &p.Outcomes[i]
		}
	}
	return nil
}

// Archive returns the Fossilize archive of a program that is one of its pipelines, ARCHIVE#HASH.
func Archive(program string) (string, bool) {
	mark := len(program) - len("#0123456789abcdef")
	if mark > 0 && program[mark] == '#' && strings.Trim(program[mark+1:], "0123456789abcdef") == "" {
		return program[:mark], true
	}
	return "", false
}

// Application returns the first folder of a program's name, or "." if it has none. An archive of
// pipelines is the capture of one application.
func Application(program string) string {
	if archive, ok := Archive(program); ok {
		return archive
	}
	if folder, _, ok := strings.Cut(program, "/"); ok {
		return folder
	}
	return "."
}

// An Outcome is what became of a program on one target.
type Outcome struct {
	Target  string   `json:"target"`
	Status  Status   `json:"status"`
	Reason  string   `json:"reason,omitempty"`
	Command string   `json:"command,omitempty"` // reproduces a failure
	Shaders []Shader `json:"shaders,omitempty"`
	// Messages holds a driver's own words for each shader; known only to the process that made the run.
	Messages []string `json:"-"`
}

// SameCode reports whether o and other have the same status and the same code.
func (o *Outcome) SameCode(other *Outcome) bool {
	return other != nil && o.Status == other.Status && slices.EqualFunc(o.Shaders, other.Shaders, func(a, b Shader) bool {
		return a.Key == b.Key && a.Code == b.Code
	})
}

// A Status says how an attempt ended.
type Status string

// The statuses.
const (
	OK          Status = "ok"
	Unsupported Status = "unsupported" // neither a failure nor a pass
	Failed      Status = "failed"
	Crashed     Status = "crashed" // a panic, which its worker survived
	Died        Status = "died"
	TimedOut    Status = "timed-out"
	OutOfMemory Status = "out-of-memory"
)

var statuses = []Status{OK, Unsupported, Failed, Crashed, Died, TimedOut, OutOfMemory}

// IsFailure reports whether s is a fault of the shader or the compiler.
func (s Status) IsFailure() bool { return s != OK && s != Unsupported }

// EndedWorker reports whether s cost a worker process, and so much time.
func (s Status) EndedWorker() bool { return s == Died || s == TimedOut || s == OutOfMemory }

// A Shader is the code for one variant of one stage.
type Shader struct {
	Key
	Code   Hash   `json:"code,omitempty"`
	Values Values `json:"values"`
	Note   string `json:"note,omitempty"` // what a driver said that is no number, such as its way of scheduling
}

// A Key tells the shaders of an outcome apart. Shaders with equal keys pair up in order.
type Key struct {
	Entry   string `json:"entry,omitempty"` // empty where a stage has one entry point
	Stage   string `json:"stage"`
	Variant string `json:"variant,omitempty"`
}

func (k Key) String() string {
	return strings.TrimSpace(k.Entry + " " + k.Stage + " " + k.Variant)
}

// A Check is the result of executing a program's code for one target.
type Check struct {
	Program string `json:"program"`
	Target  string `json:"target"`
	Status  Status `json:"status"` // Failed is a wrong answer; Unsupported, a program that cannot be executed
	Reason  string `json:"reason,omitempty"`
}

// Timing holds one side's share of an interleaved measurement of compile time.
// Each series holds CPU seconds, one for each round.
type Timing struct {
	// Session is the same for both sides. Samples from different sessions do not compare.
	Session      Hash                 `json:"session"`
	Total        []float64            `json:"total"`
	Applications map[string][]float64 `json:"applications,omitempty"`
	Passes       map[string][]float64 `json:"passes,omitempty"`
	// Suspects are the programs that looked much slower, timed again in rounds of their own.
	Suspects map[string][]float64 `json:"suspects,omitempty"`
}

// Target returns the named target, or nil.
func (r *Run) Target(name string) *Target {
	for i := range r.Targets {
		if r.Targets[i].Name == name {
			return &r.Targets[i]
		}
	}
	return nil
}

// Program returns the named program, or nil.
func (r *Run) Program(name string) *Program {
	i, ok := slices.BinarySearchFunc(r.Programs, name, func(p Program, name string) int { return cmp.Compare(p.Name, name) })
	if !ok {
		return nil
	}
	return &r.Programs[i]
}

// Outcomes yields every outcome with its program.
func (r *Run) Outcomes() iter.Seq2[*Program, *Outcome] {
	return func(yield func(*Program, *Outcome) bool) {
		for i := range r.Programs {
			p := &r.Programs[i]
			for j := range p.Outcomes {
				if !yield(p, &p.Outcomes[j]) {
					return
				}
			}
		}
	}
}

// Failures counts the outcomes that are failures.
func (r *Run) Failures() (n int) {
	for _, o := range r.Outcomes() {
		if o.Status.IsFailure() {
			n++
		}
	}
	return n
}

// Reproducible returns a copy of r without its times and its machine, so that it is the same
// whenever the same build meets the same corpus.
func (r *Run) Reproducible() *Run {
	c := *r
	c.Started, c.Machine, c.Timing, c.Programs = time.Time{}, "", nil, slices.Clone(r.Programs)
	for i := range c.Programs {
		c.Programs[i].CPU = 0
	}
	return &c
}

// Digest identifies a sorted list of programs by their names and hashes.
func Digest(programs []Program) Hash {
	digest := xxhash.New()
	var entry []byte
	for i := range programs {
		entry = append(append(entry[:0], programs[i].Name...), 0)
		entry = binary.LittleEndian.AppendUint64(entry, uint64(programs[i].Hash))
		_, _ = digest.Write(entry) // never fails
	}
	return Hash(digest.Sum64())
}

// Revision returns the abbreviated commit, marked if the build had uncommitted changes.
func (i *Info) Revision() string {
	short := i.Commit[:min(len(i.Commit), 10)]
	if i.Dirty {
		return short + "+dirty"
	}
	return short
}

// Title describes the run in a few words.
func (i *Info) Title() string {
	var words []string
	if i.ID != 0 {
		words = append(words, fmt.Sprintf("run %d", i.ID))
	}
	words = append(words, i.Label, i.Revision(), i.Options.String())
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	return cmp.Or(strings.Join(words, ", "), "an unlabelled run")
}
