package gate

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/pelletier/go-toml/v2"
)

// A Rule is a reason to fail.
type Rule string

// The rules, the gravest first.
const (
	WrongAnswer    Rule = "wrong-answer"
	NewFailure     Rule = "new-failure"
	LostVariant    Rule = "lost-variant"
	NewSpill       Rule = "new-spill"
	Significant    Rule = "significant"
	OverBudget     Rule = "over-budget"
	Slowdown       Rule = "slowdown"
	ShaderSlowdown Rule = "shader-slowdown"
)

// Rules lists every rule.
var Rules = []Rule{WrongAnswer, NewFailure, LostVariant, NewSpill, Significant, OverBudget, Slowdown, ShaderSlowdown}

// A Policy says what fails a gate. It is the [policy] table of shaderdb.toml.
type Policy struct {
	// Ignore switches rules off.
	Ignore []Rule `toml:"ignore"`
	// Significant names the metrics in which a significant change for the worse fails.
	// If empty, it is each target's count of instructions.
	Significant []string `toml:"significant"`
	// The floors are in percent. A slowdown fails if its whole interval is above its floor.
	SlowdownFloor       float64 `toml:"slowdown_floor"`
	ShaderSlowdownFloor float64 `toml:"shader_slowdown_floor"`
	// RequireTiming makes a comparison incomplete if it has no verdict on compile time.
	RequireTiming bool `toml:"require_timing"`
	// Budgets replace [DefaultBudget] on the targets that they fit.
	Budgets []Budget `toml:"budget"`
	Waivers []Waiver `toml:"waiver"`
}

// DefaultPolicy returns the policy that a file's settings modify.
func DefaultPolicy() Policy { return Policy{SlowdownFloor: 1, ShaderSlowdownFloor: 100} }

// DefaultBudget catches a rise in instructions that touches too few applications to be significant.
var DefaultBudget = Budget{Per: Mean, Percent: 0.1}

// A Scope is what a budget is measured over.
type Scope string

// The scopes.
const (
	Total       Scope = "total" // the sum over the corpus
	Mean        Scope = "mean"  // the geometric mean over applications
	Application Scope = "application"
	Shader      Scope = "shader"
)

// A Budget is how much worse a metric may get. It is exceeded when the change is above both
// Percent and Absolute. From a baseline of zero, any change is above Percent.
type Budget struct {
	Metric   string  `toml:"metric"` // if empty, the count of instructions
	Target   string  `toml:"target"` // a pattern
	Per      Scope   `toml:"per"`    // Total if empty
	Match    string  `toml:"match"`  // a pattern for applications or programs
	Percent  float64 `toml:"percent"`
	Absolute float64 `toml:"absolute"`
}

// A Waiver accepts findings. It stays in the policy after its commit has merged, so it must be
// too narrow to excuse the next regression: it names its subject, or caps the value, or expires.
type Waiver struct {
	Rule    Rule   `toml:"rule" json:"rule"`
	Target  string `toml:"target,omitempty" json:"target,omitempty"`   // a pattern
	Subject string `toml:"subject,omitempty" json:"subject,omitempty"` // a pattern for applications, programs or shaders
	Metric  string `toml:"metric,omitempty" json:"metric,omitempty"`
	// UpTo is the worst value accepted: the metric's new value, or a slowdown in percent.
	UpTo   *float64        `toml:"up_to,omitempty" json:"up_to,omitempty"`
	Until  *toml.LocalDate `toml:"until,omitempty" json:"until,omitempty"` // the last day on which it holds
	Reason string          `toml:"reason" json:"reason"`
}

// Check returns an error if the policy says something that cannot be meant.
func (p *Policy) Check() error {
	for _, rule := range p.Ignore {
		if err := rule.check(); err != nil {
			return fmt.Errorf("ignore: %w", err)
		}
	}
	if !(p.SlowdownFloor >= 0 && p.ShaderSlowdownFloor >= 0) {
		return errors.New("a slowdown floor must be zero or more")
	}
	for i, b := range p.Budgets {
		if err := b.check(); err != nil {
			return fmt.Errorf("budget %d: %w", i+1, err)
		}
	}
	for i, w := range p.Waivers {
		if err := w.check(); err != nil {
			return fmt.Errorf("waiver %d: %w", i+1, err)
		}
	}
	return nil
}

func (r Rule) check() error {
	if !slices.Contains(Rules, r) {
		return fmt.Errorf("unknown rule %q; the rules are %v", r, Rules)
	}
	return nil
}

func (b Budget) check() error {
	switch {
	case !slices.Contains([]Scope{"", Total, Mean, Application, Shader}, b.Per):
		return fmt.Errorf("per is %q, and must be total, mean, application or shader", b.Per)
	case !(b.Percent >= 0 && b.Absolute >= 0):
		return errors.New("percent and absolute must be zero or more")
	case b.Match != "" && b.Per != Application && b.Per != Shader:
		return errors.New("match needs per to be application or shader")
	case b.Absolute != 0 && b.Per == Mean:
		return errors.New("a mean has only a percentage")
	}
	return nil
}

func (w Waiver) check() error {
	counts, times := w.Rule == Significant || w.Rule == OverBudget, w.Rule == Slowdown || w.Rule == ShaderSlowdown
	switch {
	case w.Rule.check() != nil:
		return w.Rule.check()
	case w.Reason == "":
		return errors.New("it needs a reason")
	case (counts || times) && w.UpTo == nil:
		return errors.New("it needs up_to, the worst value that it accepts")
	case times && w.Until == nil:
		return errors.New("a slowdown is relative to each commit's base, so its waiver needs a date in until")
	case !counts && !times && w.Subject == "":
		return errors.New("it needs a subject")
	}
	return nil
}

func (w Waiver) covers(f *Finding, now time.Time) bool {
	return w.Rule == f.Rule && matches(w.Target, f.Target) && (w.Metric == "" || w.Metric == f.Metric) &&
		f.isAbout(w.Subject) && (w.UpTo == nil || f.better.Harm(f.Value-*w.UpTo) <= 0) &&
		(w.Until == nil || now.Before(w.Until.AsTime(time.UTC).AddDate(0, 0, 1)))
}

// matches reports whether name is pattern, fits it as a shell would have it, or lies in a folder
// that does. The empty pattern matches everything.
func matches(pattern, name string) bool {
	if pattern == "" || pattern == name {
		return true
	}
	for ; name != "." && name != "/" && name != ""; name = path.Dir(name) {
		if fits, _ := path.Match(pattern, name); fits || pattern == name { // a malformed pattern can still be a name
			return true
		}
	}
	return false
}
