package main

import (
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/verify"
	"github.com/shaderdb/shaderdb/harness/worker"
)

// fakeCompiler stands for another commit's build, in a fraction of the time that one takes to build.
// Its count is a program's length plus $EXTRA, and it spends $SPIN microseconds on each. With $HOLD
// set it writes that file and goes no further.
func fakeCompiler() {
	type (
		setup struct{ TimePasses bool }
		about struct{ Targets []result.Target }
		job   struct{ Path string }
		reply struct {
			Hash     result.Hash
			Outcomes []result.Outcome
		}
	)
	extra, _ := strconv.Atoi(os.Getenv("EXTRA"))
	spin, _ := time.ParseDuration(os.Getenv("SPIN") + "us")
	compile := func(j job) reply {
		for parent := os.Getppid(); os.Getenv("HOLD") != "" && os.Getppid() == parent; time.Sleep(10 * time.Millisecond) {
			_ = os.WriteFile(os.Getenv("HOLD"), nil, 0o666)
		}
		for end := worker.CPUTime() + spin; worker.CPUTime() < end; {
			continue
		}
		text, _ := corpus.Read(j.Path)
		count := len(text) + extra
		shader := result.Shader{Key: result.Key{Stage: "FS"}, Code: result.Hash(count), Values: result.Values{float64(count)}}
		return reply{result.Hash(corpus.Hash(j.Path, text)), []result.Outcome{{Target: "gpu", Status: result.OK, Shaders: []result.Shader{shader}}}}
	}
	_ = worker.Service[setup, about, job, reply]{Name: "compile", Version: 1}.Serve(func(setup) (about, func(job) reply, error) {
		return about{[]result.Target{{Name: "gpu", Metrics: []result.Metric{{Name: "inst", Better: result.Lower}}}}}, compile, nil
	})
}

// otherCompiler stands for a commit at which the real compiler gave other code. It passes every job on
// to shaderdb, with the pass $WITHOUT switched off, and with spilling forced if $SPILL is set.
func otherCompiler() {
	type (
		setup struct {
			Targets                     []string
			Target                      string
			Options                     result.Options
			TimePasses, Trace, Identify bool
		}
		job   struct{ Path, Text string }
		reply struct {
			Hash      result.Hash
			Outcomes  []result.Outcome
			Compiling time.Duration
			Steps     []harness.Step
			Verdict   verify.Verdict
			Outcome   *result.Outcome
		}
	)
	alter := func(s setup) setup {
		s.Options.Disable, s.Options.ForceSpill = append(s.Options.Disable, strings.Fields(os.Getenv("WITHOUT"))...), os.Getenv("SPILL") != ""
		return s
	}
	if name := os.Args[len(os.Args)-1]; name == "compile" {
		relay(worker.Service[setup, struct{ Targets []result.Target }, job, reply]{Name: name, Version: 1}, alter)
	} else {
		relay(worker.Service[setup, bool, job, reply]{Name: name, Version: 1}, alter)
	}
}

func relay[Setup, About, Job, Reply any](s worker.Service[Setup, About, Job, Reply], alter func(Setup) Setup) {
	_ = s.Serve(func(setup Setup) (About, func(Job) Reply, error) {
		client, about, err := s.Start(context.Background(), worker.Config{Executable: "shaderdb"}, alter(setup))
		return about, func(j Job) Reply {
			answers, _ := client.Do(context.Background(), []Job{j})
			return answers[0].Reply
		}, err
	})
}
