package worker

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Work is a list of jobs, and what to do with their answers.
type Work[Job, Reply any] struct {
	Jobs []Job
	// Size estimates the cost of job i, as the bytes of its source.
	Size func(i int) int64
	// Workers is the number of processes; zero means one for each core.
	Workers int
	// Done receives the answer to job i, in any order but one call at a time. An error ends the work.
	Done func(i int, answer Answer[Reply]) error
}

// Supervise spreads work over worker processes, and returns what they say of themselves.
func (s Service[Setup, About, Job, Reply]) Supervise(ctx context.Context, c Config, setup Setup, work Work[Job, Reply]) (About, error) {
	workers := max(1, min(cmp.Or(work.Workers, runtime.GOMAXPROCS(0)), len(work.Jobs)))
	batches := plan(len(work.Jobs), work.Size, workers)
	var (
		mu    sync.Mutex
		about About
	)
	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			client, said, err := s.Start(ctx, c, setup)
			if err != nil {
				return err
			}
			defer client.Close()
			mu.Lock()
			about = said
			mu.Unlock()
			for batch := range batches {
				jobs := make([]Job, len(batch))
				for i, index := range batch {
					jobs[i] = work.Jobs[index]
				}
				err := client.each(ctx, jobs, func(answer Answer[Reply]) error {
					mu.Lock()
					defer mu.Unlock()
					index := batch[0]
					batch = batch[1:]
					return work.Done(index, answer)
				})
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return about, err
}

// plan queues batches of job indices. The largest jobs go first and the batches shrink towards
// the end, so the workers finish together; a full batch makes the cost of an exchange negligible.
func plan(jobs int, size func(int) int64, workers int) <-chan []int {
	const (
		fullBatch = 512 << 10
		overhead  = 2 << 10 // what an empty job costs, in bytes of source
	)
	order := make([]int, jobs)
	var left int64
	for i := range order {
		order[i] = i
		left += size(i) + overhead
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(a, b)) })

	batches := make(chan []int, jobs)
	for len(order) > 0 {
		n, taken := 0, int64(0)
		for share := min(fullBatch, left/int64(4*workers)); n < len(order) && taken <= share; n++ {
			taken += size(order[n]) + overhead
		}
		batches <- order[:n]
		order, left = order[n:], left-taken
	}
	close(batches)
	return batches
}
