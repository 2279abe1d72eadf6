package target

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// PassInfo describes a pass.
type PassInfo struct {
	Name     string
	Summary  string
	Optional bool // whether it may be switched off
}

// A PassTime is the time spent in one pass, over all stages and variants.
type PassTime struct {
	Target string // empty for work that serves every target
	Pass   string
	Time   time.Duration
}

// A Snapshot is a program between two passes. It is valid only during the call that receives it.
type Snapshot struct {
	Target string // empty while the work serves every target
	Pass   string
	// Program is the IR, or nil once a back end has turned it into machine instructions.
	Program *ir.Program
	// Text prints the IR or the machine instructions.
	Text func() string
}

// A Monitor follows a compilation from pass to pass, for the sake of cancellation, timing and dumps.
type Monitor struct {
	Target string // the one being compiled for, if any
	Times  []PassTime

	ctx      context.Context
	disabled []string
	observe  func(Snapshot)
	timing   bool
	lap      time.Time
}

// Start begins a compilation.
func (m *Monitor) Start(ctx context.Context, disabled []string, timing bool, observe func(Snapshot)) {
	*m = Monitor{ctx: ctx, disabled: disabled, observe: observe, timing: timing}
	if timing {
		m.lap = time.Now()
	}
}

// Enabled reports whether an optional pass should run.
func (m *Monitor) Enabled(pass string) bool { return !slices.Contains(m.disabled, pass) }

// Finished charges a pass with the time since the last one, and shows what it left to the
// observer. It returns an error if the compilation has been cancelled.
func (m *Monitor) Finished(pass string, code fmt.Stringer) error {
	if m.timing {
		m.charge(pass, time.Since(m.lap))
	}
	if m.observe != nil {
		program, _ := code.(*ir.Program)
		m.observe(Snapshot{Target: m.Target, Pass: pass, Program: program, Text: code.String})
	}
	if m.timing {
		m.lap = time.Now()
	}
	return m.ctx.Err()
}

func (m *Monitor) charge(pass string, spent time.Duration) {
	i := slices.IndexFunc(m.Times, func(t PassTime) bool { return t.Pass == pass && t.Target == m.Target })
	if i < 0 {
		i, m.Times = len(m.Times), append(m.Times, PassTime{Target: m.Target, Pass: pass})
	}
	m.Times[i].Time += spent
}
