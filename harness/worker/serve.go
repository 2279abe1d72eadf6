package worker

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/harness/result"
)

// Serve makes this process a worker until its supervisor hangs up. It calls open for the
// function that does the jobs, and again after a panic, which may have left that one's state corrupt.
func (s Service[Setup, About, Job, Reply]) Serve(open func(Setup) (About, func(Job) Reply, error)) error {
	theirs, ours := inherited()
	in, w := gob.NewDecoder(theirs), &server[Reply]{out: gob.NewEncoder(ours)}
	var first opening[Setup]
	if err := errors.Join(w.out.Encode(hello{protocolVersion, s.Name, s.Version}), in.Decode(&first)); err != nil {
		return fmt.Errorf("a worker needs a supervisor: %w", err)
	}
	about, do, err := open(first.Setup)
	if err != nil {
		return w.out.Encode(ready[About]{Refusal: err.Error()})
	}
	if err := w.out.Encode(ready[About]{About: about}); err != nil {
		return err
	}
	// A compiler's live heap is small, so the default pace would collect every few programs.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(first.Limits.Memory / 2)
	debug.SetMaxStack(int(first.Limits.Memory / 8))
	go w.watch(first.Limits)

	for {
		var batch []Job
		if err := in.Decode(&batch); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for _, job := range batch {
			if !w.run(func() Reply { return do(job) }) {
				if _, do, err = open(first.Setup); err != nil {
					return err
				}
			}
		}
		if err := w.flush(); err != nil {
			return err
		}
	}
}

// A server holds what the watchdog shares with the goroutine that does the jobs.
type server[Reply any] struct {
	mu      sync.Mutex
	out     *gob.Encoder
	done    []Answer[Reply]
	busy    bool
	started time.Duration // the CPU time at which the job at hand began
}

// run does one job, and reports whether it returned.
func (w *server[Reply]) run(job func() Reply) (returned bool) {
	var answer Answer[Reply]
	w.mu.Lock()
	if w.busy = true; len(w.done) == 0 { // otherwise this job begins where the last one ended
		w.started = CPUTime()
	}
	w.mu.Unlock()
	defer func() {
		if !returned {
			answer.Fault = &Fault{result.Crashed, compiler.Panicked(recover()).Error()}
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		now := CPUTime()
		answer.CPU, w.started = now-w.started, now
		w.busy, w.done = false, append(w.done, answer)
	}()
	answer.Reply = job()
	return true
}

func (w *server[Reply]) flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.out.Encode(answers[Reply]{Answers: w.done})
	w.done = nil
	return err
}

// watch ends the process when a job passes a limit: a goroutine cannot be stopped any other way.
func (w *server[Reply]) watch(limits Limits) {
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(100 * time.Millisecond) {
		metrics.Read(memory)
		var fault *Fault
		w.mu.Lock()
		spent := CPUTime() - w.started
		switch {
		case !w.busy:
		case spent > limits.CPU:
			fault = &Fault{result.TimedOut, fmt.Sprintf("passed the limit of %v of CPU time", limits.CPU)}
		case max(int64(memory[0].Value.Uint64()-memory[1].Value.Uint64()), residentBytes()) > limits.Memory:
			fault = &Fault{result.OutOfMemory, fmt.Sprintf("passed the limit of %d MiB of memory", limits.Memory>>20)}
		}
		if fault != nil {
			_ = w.out.Encode(answers[Reply]{append(w.done, Answer[Reply]{CPU: spent, Fault: fault}), true}) // nobody is left to tell
			os.Exit(1)
		}
		w.mu.Unlock()
	}
}
