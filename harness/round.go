package harness

import (
	"cmp"
	"context"
	"debug/buildinfo"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/shaderdb/shaderdb/harness/home"
	"github.com/shaderdb/shaderdb/harness/worker"
)

const (
	// turn is for how long one side runs before the other does. What disturbs a machine mostly
	// lasts longer, and so falls on both alike.
	turn   = 2 * time.Millisecond
	warmUp = 10 * time.Millisecond
	// shortestRound is the work for each side that is worth starting workers for. A corpus with
	// less is compiled several times, up to mostLaps.
	shortestRound = 80 * time.Millisecond
	mostLaps      = 8
)

// A sample is what one side spent in one round, in seconds.
type sample struct {
	programs map[int]float64 // by index of job
	passes   map[string]float64
}

func (s sample) add(index int, answer worker.Answer[reply], weight float64) {
	s.programs[index] += weight * cmp.Or(answer.Reply.Compiling, answer.CPU).Seconds()
	for _, pass := range answer.Reply.Passes {
		s.passes[pass.Name] += weight * pass.Time.Seconds()
	}
}

// round has both sides compile some jobs, over and over if they take less than a time. It
// returns what each spent on one lap of those that both finished.
func (t *timer) round(ctx context.Context, indices []int, atLeast time.Duration) (samples [2]sample, err error) {
	if len(indices) == 0 {
		return samples, nil
	}
	var clients [2]team
	drivers := false
	core := worker.AnyCore()
	for _, side := range rand.Perm(2) {
		// Rounds must be independent, but a process keeps its luck with addresses and hash seeds
		// for life, and a file its luck with the physical pages that cache it. So both are new.
		for _, c := range t.sides[side] {
			if drivers = drivers || c.setup.Driver != nil; c.setup.Driver == nil {
				build, remove, err := Build{Executable: c.config.Executable}.freshCopy()
				if err != nil {
					return samples, err
				}
				defer remove()
				c.config.Executable = build.Executable
			}
			c.config.Log, c.config.Core, c.setup.TimePasses = nil, core, true
			client, _, err := compileService.Start(ctx, c.config, c.setup)
			if err != nil {
				return samples, err
			}
			defer client.Close()
			clients[side] = append(clients[side], client)
		}
		samples[side] = sample{map[int]float64{}, map[string]float64{}}
	}

	// The largest programs go first, uncounted: they pay for the pages and buffers that the rest reuse.
	largest := t.leading(slices.SortedFunc(slices.Values(indices), func(a, b int) int { return cmp.Compare(t.cost(b), t.cost(a)) }), warmUp)
	laps := min(mostLaps, 1+int(2*atLeast/t.costOf(indices)))
	if drivers { // one would remember the shaders that it has seen, so it warms itself up
		largest, laps = nil, 1
	}
	if _, err := t.alternate(ctx, clients, [2][]int{largest, largest}); err != nil {
		return samples, err
	}
	for range laps {
		// Each side has an order of its own. One that compiled a program straight after the other
		// would find the caches and the branch predictor trained for it.
		answers, err := t.alternate(ctx, clients, [2][]int{shuffled(indices), shuffled(indices)})
		if err != nil {
			return samples, err
		}
		for _, i := range indices {
			if answers[0][i].Fault == nil && answers[1][i].Fault == nil {
				for side := range samples {
					samples[side].add(i, answers[side][i], 1/float64(laps))
					t.fastest[side][i] = max(1, min(t.fastest[side][i], answers[side][i].CPU))
				}
			}
		}
	}
	return samples, nil
}

// A team is a worker from each of a side's crews.
type team []*worker.Client[job, reply]

// do has each worker do the jobs, and adds up their times.
func (t team) do(ctx context.Context, jobs []job) ([]worker.Answer[reply], error) {
	sums := make([]worker.Answer[reply], len(jobs))
	for _, client := range t {
		answers, err := client.Do(ctx, jobs)
		if err != nil {
			return nil, err
		}
		for i, a := range answers {
			sum := &sums[i]
			sum.CPU, sum.Fault = sum.CPU+a.CPU, cmp.Or(sum.Fault, a.Fault)
			sum.Reply.Compiling, sum.Reply.Passes = sum.Reply.Compiling+a.Reply.Compiling, append(sum.Reply.Passes, a.Reply.Passes...)
		}
	}
	return sums, nil
}

func shuffled(indices []int) []int {
	indices = slices.Clone(indices)
	rand.Shuffle(len(indices), func(i, j int) { indices[i], indices[j] = indices[j], indices[i] })
	return indices
}

// freshCopy returns the build with a new copy of its executable, and a function that deletes that.
// Only a Go program is copied, since a wrapper may depend on where it lies.
func (b Build) freshCopy() (_ Build, remove func(), err error) {
	if info, _ := buildinfo.ReadFile(b.Executable); info == nil {
		return b, func() {}, nil
	}
	dir, err := home.Dir("rounds")
	if err == nil {
		const inUse = 32 // any more were left by commands that were killed
		home.Trim(dir, inUse)
		dir, err = os.MkdirTemp(dir, "")
	}
	if err != nil {
		return b, nil, err
	}
	original := b.Executable
	b.Executable, remove = filepath.Join(dir, filepath.Base(original)), func() { _ = os.RemoveAll(dir) }
	if err = copyExecutable(b.Executable, original); err != nil {
		remove()
	}
	return b, remove, err
}

func copyExecutable(to, from string) error {
	original, err := os.Open(from)
	if err != nil {
		return err
	}
	defer original.Close()
	duplicate, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(duplicate, original)
	return errors.Join(err, duplicate.Close())
}

// alternate takes each side through its jobs in short turns. A coin decides who has each pair's first.
func (t *timer) alternate(ctx context.Context, clients [2]team, orders [2][]int) ([2]map[int]worker.Answer[reply], error) {
	answers := [2]map[int]worker.Answer[reply]{{}, {}}
	var behind [2]time.Duration // the work that a side is due, which keeps the two in step
	for len(orders[0])+len(orders[1]) > 0 {
		for _, side := range rand.Perm(2) {
			behind[side] += turn
			batch := t.leading(orders[side], behind[side])
			jobs := make([]job, len(batch))
			for n, i := range batch {
				jobs[n] = t.jobs[i]
				behind[side] -= t.cost(i) / 2
			}
			got, err := clients[side].do(ctx, jobs)
			if err != nil {
				return answers, err
			}
			for n, i := range batch {
				answers[side][i] = got[n]
			}
			orders[side] = orders[side][len(batch):]
		}
	}
	return answers, nil
}

// leading returns the first of indices, enough to keep one side busy for a time.
func (t *timer) leading(indices []int, busy time.Duration) []int {
	n := 0
	for ; n < len(indices) && busy > 0; n++ {
		busy -= t.cost(indices[n]) / 2
	}
	return indices[:n]
}
