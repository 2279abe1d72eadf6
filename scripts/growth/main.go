//go:build unix

// Growth measures how the cost of compiling grows with a shader's size:
//
//	go run ./scripts/growth [-t TARGET,...] [-shape NAME] [-scale N] [-passes] [-cpuprofile FILE]
//
// For each shape of shader and each target it compiles one of some size and one ten times as large.
// Time is the least CPU time of several warm compiles, and memory is all that a cold one allocates.
// The exit status is 1 if either grows more than 15 times. A shader that the hardware cannot run is
// measured up to its refusal, and marked.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

const (
	factor    = 10
	maxGrowth = 15
	rounds    = 8
)

var (
	targets = flag.String("t", "", "the targets to measure; all by default")
	only    = flag.String("shape", "", "the one shape to measure")
	scale   = flag.Int("scale", 1, "makes all shaders so many times as large")
	passes  = flag.Bool("passes", false, "names the slowest passes on the larger shader")
	profile = flag.String("cpuprofile", "", "where to write a profile")
)

// A trial is one shader, and what it has been found to cost.
type trial struct {
	target   string
	program  compiler.Program
	compiler compiler.Compiler

	time    time.Duration
	bytes   uint64
	refusal string
	passes  []compiler.PassTime
}

func main() {
	flag.Parse()
	runtime.LockOSThread()
	if !run() {
		os.Exit(1)
	}
}

func run() (linear bool) {
	if *profile != "" {
		file, err := os.Create(*profile)
		if err = errors.Join(err, pprof.StartCPUProfile(file)); err != nil {
			log.Fatal(err)
		}
		defer pprof.StopCPUProfile()
	}
	linear = true
	for _, target := range compiler.Targets() {
		for _, s := range shapes {
			if (*targets == "" || slices.Contains(strings.Split(*targets, ","), target.Name)) && (*only == "" || *only == s.name) {
				linear = compare(target.Name, s) && linear
			}
		}
	}
	return linear
}

func compare(target string, s shape) (linear bool) {
	small, large := newTrial(target, s.body(*scale*s.size)), newTrial(target, s.body(*scale*s.size*factor))
	for range rounds { // in turns, so that a slow spell of the machine does not fall on one size
		small.sample()
		large.sample()
	}
	times, memory := float64(large.time)/float64(small.time), float64(large.bytes)/float64(small.bytes)
	linear = max(times, memory) <= maxGrowth
	fmt.Printf("%-8s %-25s %8.1f ms %5.1fx %7.1f MB %5.1fx", target, s.name, large.time.Seconds()*1e3, times, float64(large.bytes)/1e6, memory)
	if !linear {
		fmt.Print("  TOO STEEP")
	}
	if large.refusal != "" {
		fmt.Printf("  (%s)", large.refusal)
	}
	slices.SortFunc(large.passes, func(x, y compiler.PassTime) int { return int(y.Time - x.Time) })
	for _, pass := range large.passes[:min(len(large.passes), 3)] {
		fmt.Printf("  %s %.1f", pass.Pass, pass.Time.Seconds()*1e3)
	}
	fmt.Println()
	return linear
}

func newTrial(target, body string) *trial {
	t := &trial{target: target, time: math.MaxInt64, program: compiler.Program{Sources: []compiler.Source{
		{Name: "vertex", Stage: ir.Vertex, Text: vertexShader},
		{Name: "fragment", Stage: ir.Fragment, Text: fragmentHead + body + fragmentTail},
	}}}
	before := allocated()
	t.compile()
	t.bytes = allocated() - before
	return t
}

func (t *trial) compile() *compiler.Result {
	result, err := t.compiler.Compile(context.Background(), &t.program, compiler.Options{Targets: []string{t.target}, TimePasses: *passes})
	if err == nil {
		err = result.Targets[0].Err
	}
	if refusal, ok := errors.AsType[*compiler.UnsupportedError](err); ok {
		t.refusal = refusal.Feature
	} else if err != nil {
		log.Fatal(err)
	}
	return result
}

// sample compiles twice, since the other size has just emptied the caches.
func (t *trial) sample() {
	for range 2 {
		start := cpuTime()
		result := t.compile()
		if spent := cpuTime() - start; spent < t.time {
			t.time, t.passes = spent, slices.Clone(result.PassTimes)
		}
	}
}

func allocated() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

func cpuTime() time.Duration {
	var t unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t); err != nil {
		log.Fatal(err)
	}
	return time.Duration(t.Nano())
}
