package harness

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/plain"
	"github.com/shaderdb/shaderdb/reports"
	"github.com/shaderdb/shaderdb/reports/listing"
)

// A Trace is one program on its way through one build.
type Trace struct {
	Targets  []result.Target
	Outcomes []result.Outcome
	Steps    []Step
}

// Follow compiles the workload's first program, and records it after every pass.
func Follow(ctx context.Context, b Build, w Workload) (*Trace, error) {
	if crews, err := w.crews(b); err != nil || crews[len(crews)-1].setup.Driver != nil {
		return nil, cmp.Or(err, errors.New("a driver does not show its passes; have it print them, as with NIR_DEBUG=print, under `shaderdb run FILE`"))
	}
	s := w.setup(b)
	s.Trace = true
	client, said, err := compileService.Start(ctx, w.workerConfig(b), s)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	answers, err := client.Do(ctx, w.jobs()[:1])
	if err != nil {
		return nil, err
	}
	t := &Trace{Targets: said.Targets, Outcomes: answers[0].Reply.Outcomes, Steps: answers[0].Reply.Steps}
	if fault := answers[0].Fault; fault != nil {
		for _, target := range t.Targets {
			t.Outcomes = append(t.Outcomes, result.Outcome{Target: target.Name, Status: fault.Status, Reason: fault.Reason})
		}
	}
	return t, nil
}

// passes returns the steps that lead to a target's code, and their names.
func (t *Trace) passes(target string) (steps []Step, names []string) {
	for _, s := range t.Steps {
		if !s.Final && (s.Target == "" || s.Target == target) {
			steps, names = append(steps, s), append(names, QualifiedPass(s.Target, s.Pass))
		}
	}
	return steps, names
}

func (t *Trace) assembly(target string, key result.Key) string {
	i := slices.IndexFunc(t.Steps, func(s Step) bool { return s.Final && s.Target == target && s.Pass == key.String() })
	if i < 0 {
		return ""
	}
	return t.Steps[i].Text
}

// A Divergence is the first pass after which two builds hold different programs.
type Divergence struct {
	Pass          string
	Note          string // says so if only one build runs the pass
	Before, After string
}

// Diverge finds where two traces part on the way to a target, or returns nil if they never do.
func Diverge(before, after *Trace, target string) *Divergence {
	a, aNames := before.passes(target)
	b, bNames := after.passes(target)
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	var agreed string // what both hold so far
	i, j := 0, 0
	for _, edit := range append(lcs.DiffLines(aNames, bNames), lcs.Diff{Start: len(a), End: len(a), ReplStart: len(b), ReplEnd: len(b)}) {
		for ; i < edit.Start; i, j = i+1, j+1 {
			if agreed = a[i].Text; b[j].Text != agreed {
				return &Divergence{Pass: aNames[i], Before: agreed, After: b[j].Text}
			}
		}
		if edit.End-i == 1 && edit.ReplEnd-j == 1 && a[i].Text == b[j].Text { // a pass that was renamed
			agreed = a[i].Text
		}
		for ; i < edit.End; i++ {
			if a[i].Text != agreed {
				return &Divergence{Pass: aNames[i], Note: "which only the first build runs here", Before: a[i].Text, After: agreed}
			}
		}
		for ; j < edit.ReplEnd; j++ {
			if b[j].Text != agreed {
				return &Divergence{Pass: bNames[j], Note: "which only the second build runs here", Before: agreed, After: b[j].Text}
			}
		}
	}
	return nil
}

// An Explanation shows why two builds give different code for a program.
type Explanation struct {
	Before, After *Trace
	Context       int // lines around each difference
	// Full shows the assembly of every variant, not just a stage's first, and the lines that only moved.
	Full bool
}

// WriteTo implements [io.WriterTo].
func (e Explanation) WriteTo(w io.Writer) (int64, error) {
	var out bytes.Buffer
	before, after := result.Program{Outcomes: e.Before.Outcomes}, result.Program{Outcomes: e.After.Outcomes}
	var shown *Divergence
	for _, target := range e.Before.Targets {
		b, a := before.Outcome(target.Name), after.Outcome(target.Name)
		if b == nil || a == nil {
			continue
		}
		e.summarize(&out, b, a)
		if d := Diverge(e.Before, e.After, target.Name); d != nil && (shown == nil || *d != *shown) {
			shown = d
			fmt.Fprintf(&out, "\nThe first difference is after the pass %s:\n%s",
				strings.TrimSuffix(d.Pass+", "+d.Note, ", "), e.diff(listing.New(d.Before), listing.New(d.After)))
		} else if d == nil && !a.SameCode(b) && a.Status == b.Status {
			fmt.Fprintln(&out, "\nEvery pass leaves the same program, so the difference is in the encoding.")
		}
		e.compareAssembly(&out, b)
	}
	n, err := io.WriteString(w, plain.Lines(out.String())) // IR quotes the names in a module
	return int64(n), err
}

func (e Explanation) summarize(out io.Writer, before, after *result.Outcome) {
	if before.Status != result.OK || after.Status != result.OK {
		fmt.Fprintf(out, "%s: before, %s; after, %s\n", before.Target, describeOutcome(before), describeOutcome(after))
		return
	}
	run := func(t *Trace, o *result.Outcome) *result.Run {
		return &result.Run{Targets: t.Targets, Programs: []result.Program{{Name: o.Target, Outcomes: []result.Outcome{*o}}}}
	}
	if after.SameCode(before) {
		fmt.Fprintf(out, "%s: the code is the same\n", before.Target)
	}
	for _, t := range reports.Compare(run(e.Before, before), run(e.After, after), reports.Options{KeepLoopChanges: true}).Targets {
		changes := map[result.Key][]string{}
		for _, m := range t.Metrics {
			for s := range m.Shaders.All() {
				changes[s.Key] = append(changes[s.Key], m.Name+" "+s.String())
			}
		}
		for what, events := range map[string][]reports.Event{"lost": t.Lost, "gained": t.Gained, "other code at equal counts": t.OtherCode} {
			for _, event := range events {
				changes[event.Key] = []string{what}
			}
		}
		for _, s := range slices.Concat(before.Shaders, after.Shaders) {
			if list := changes[s.Key]; list != nil {
				fmt.Fprintf(out, "%s %s: %s\n", t.Name, s.Key, strings.Join(list, ", "))
				delete(changes, s.Key)
			}
		}
	}
}

func describeOutcome(o *result.Outcome) string {
	if o.Status == result.OK {
		return "it compiles"
	}
	return fmt.Sprintf("%s (%s)", o.Status, plain.Line(o.Reason))
}

func (e Explanation) diff(before, after listing.Listing) string {
	if diff := listing.Diff(before, after, e.Context); diff != "" {
		return diff
	}
	return "(only in which value or register is used where)\n" + listing.ExactDiff(before, after, e.Context)
}

func (e Explanation) compareAssembly(out io.Writer, before *result.Outcome) {
	shownStage := ""
	for _, s := range before.Shaders {
		b, a := e.Before.assembly(before.Target, s.Key), e.After.assembly(before.Target, s.Key)
		if a == "" || a == b || s.Stage == shownStage && !e.Full {
			continue
		}
		shownStage = s.Stage
		first, second := listing.New(b), listing.New(a)
		title, diff := before.Target+" "+s.String(), listing.Diff(first, second, e.Context)
		switch moved, changed := listing.Moves(first, second, diff); {
		case diff == "":
			fmt.Fprintf(out, "\nThe assembly of %s differs only in its registers and waits.\n", title)
		case moved <= 0 || e.Full:
			fmt.Fprintf(out, "\nThe assembly of %s:\n%s", title, diff)
		case changed == "":
			fmt.Fprintf(out, "\nIn the assembly of %s, %s moved (--full shows where), and none changed.\n", title, reports.Count(moved, "line"))
		default:
			fmt.Fprintf(out, "\nIn the assembly of %s, %s moved (--full shows where), and these changed:\n%s", title, reports.Count(moved, "line"), changed)
		}
	}
}
