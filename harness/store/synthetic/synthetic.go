// Package synthetic makes up the nightly runs of a branch, for tests and for measuring the database at scale.
package synthetic

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/reports/trend"
)

// A Branch gives one run after another. Each program has four results: two targets, with two shaders each.
type Branch struct {
	Run    *result.Run // the latest
	random *rand.Rand
}

// New makes a first run with some number of results, in 25 applications.
func New(results int) *Branch {
	b := &Branch{&result.Run{Info: result.Info{Complete: true, Machine: "synthetic"}}, rand.New(rand.NewPCG(1, 2))}
	for _, name := range []string{"first", "second"} {
		t := result.Target{Name: name}
		for _, metric := range []string{"inst", "cycles", "size", "loops", "spills", "fills", "sends", "registers"} {
			t.Metrics = append(t.Metrics, result.Metric{Name: metric, Better: result.Lower})
		}
		b.Run.Targets = append(b.Run.Targets, t)
	}
	for i := range results / 4 {
		p := result.Program{Name: fmt.Sprintf("app%02d/%06d.shader_test", i*100/results, i), Hash: result.Hash(b.random.Uint64())}
		for _, t := range b.Run.Targets {
			size := math.Exp(4.5 + b.random.NormFloat64())
			p.Outcomes = append(p.Outcomes, result.Outcome{Target: t.Name, Status: result.OK, Shaders: []result.Shader{b.shader("VS", size/2), b.shader("FS", size)}})
		}
		b.Run.Programs = append(b.Run.Programs, p)
	}
	b.Run.Corpus.Digest = result.Digest(b.Run.Programs)
	return b
}

func (b *Branch) shader(stage string, size float64) result.Shader {
	inst := max(4, math.Round(size))
	return result.Shader{Key: result.Key{Stage: stage}, Code: result.Hash(b.random.Uint64()), Values: result.Values{inst, 7 * inst, 16 * inst, 0, 0, 0, 2, 32}}
}

// Next makes the next night's run, in which one result in a hundred differs, more often for the better.
func (b *Branch) Next() {
	run := *b.Run
	run.Programs = slices.Clone(run.Programs)
	bias := 0.04*b.random.NormFloat64() - 0.03
	for _, i := range b.random.Perm(len(run.Programs))[:max(1, len(run.Programs)/25)] {
		p := &run.Programs[i]
		p.Outcomes = slices.Clone(p.Outcomes)
		o := &p.Outcomes[b.random.IntN(2)]
		o.Shaders = []result.Shader{o.Shaders[0], b.shader("FS", o.Shaders[1].Values[0]*math.Exp(bias+0.05*b.random.NormFloat64()))}
	}
	for i := range run.Programs {
		run.Programs[i].CPU = time.Duration(b.random.IntN(1e6))
	}
	b.Run = &run
}

// Fill stores a branch with a run for each night up to today. A night has three commits, of which the last
// is measured. Compile time has 1% of noise, and rises by 5% after two thirds of the nights.
func (b *Branch) Fill(ctx context.Context, s *store.Store, name string, nights int) error {
	line := make([]trend.Commit, 3*nights)
	for i := range line {
		sum := sha256.Sum256(fmt.Append(nil, name, i))
		hash, date := hex.EncodeToString(sum[:20]), time.Now().AddDate(0, 0, i/3-nights).Truncate(time.Second)
		line[i] = trend.Commit{Hash: hash, Tree: hash, Identity: hash, Position: i, Subject: fmt.Sprint("Synthetic commit ", i), Date: date}
	}
	err := s.SaveBranch(ctx, trend.Branch{Name: name, Limits: trend.DefaultLimits()})
	if err == nil {
		err = s.SaveLine(ctx, name, line)
	}
	for night := 0; night < nights && err == nil; night++ {
		before, c := b.Run, line[3*night+2]
		b.Next()
		b.Run.Commit, b.Run.Started = c.Hash, c.Date
		if err = s.Save(ctx, b.Run); err == nil && night > 0 {
			err = s.SaveSteps(ctx, before, b.Run)
		}
		ratio, times := 1+0.05*float64(3*night/(2*nights))+0.01*b.random.NormFloat64(), map[string]trend.Time{}
		for application := range trend.Totals(b.Run, &b.Run.Targets[0]) {
			times[application] = trend.Time{Seconds: ratio, ReferenceSeconds: 1, Ratio: ratio}
		}
		if err == nil {
			err = s.SaveAttempt(ctx, name, store.Attempt{Commit: c.Hash, Tree: c.Tree, Run: b.Run.ID}, times)
		}
	}
	return err
}
