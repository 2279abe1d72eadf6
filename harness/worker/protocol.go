// Package worker runs jobs in long-lived processes, so that one which panics, loops or eats
// memory is the only one lost.
//
// A worker is any executable that answers `EXECUTABLE internal worker SERVICE`. It reads gob
// values from descriptor 3 and writes them to descriptor 4 (on Windows, two handles that a
// variable names), which leaves its standard streams to whatever a compiler or a driver prints.
// Gob matches fields by name, so builds that differ by added or removed fields still talk;
// a service's version changes only when a meaning does.
//
//	supervisor            worker
//	                   <- hello: protocol, service and version
//	limits and setup   ->
//	                   <- what the worker is, or why it refuses
//	a batch of jobs    ->
//	                   <- their answers
//
// A worker watches its own CPU time and memory. Past a limit it answers the jobs that it has
// finished, blames the one at hand, and exits. If it dies or stalls without a word, the
// supervisor repeats that batch one job at a time.
package worker

import (
	"time"

	"github.com/shaderdb/shaderdb/harness/result"
)

const protocolVersion = 1

// A Service is a kind of work. A worker is given a Setup, describes itself with an About, and
// turns each Job into a Reply.
type Service[Setup, About, Job, Reply any] struct {
	Name    string
	Version int
}

// Limits bound a single job.
type Limits struct {
	CPU    time.Duration
	Memory int64 // bytes
}

// DefaultLimits are far above what any shipped shader needs.
var DefaultLimits = Limits{CPU: 10 * time.Second, Memory: 2 << 30}

// A Core is a processor's number plus one. Zero is no core in particular.
type Core int

// An Answer is a job's reply, or the fault that took its place.
type Answer[Reply any] struct {
	Reply Reply
	CPU   time.Duration // of the whole process, so with the collector's and a driver's threads
	Fault *Fault
}

// A Fault is a job that did not return.
type Fault struct {
	Status result.Status
	Reason string
}

type hello struct {
	Protocol int
	Service  string
	Version  int
}

type opening[Setup any] struct {
	Limits Limits
	Setup  Setup
}

type ready[About any] struct {
	About   About
	Refusal string
}

type answers[Reply any] struct {
	Answers []Answer[Reply]
	Exiting bool
}
