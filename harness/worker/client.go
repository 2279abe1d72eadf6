package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// Config says how to start a worker.
type Config struct {
	Executable string    // this program's if empty
	Env        []string  // added to this process's environment
	Limits     Limits    // [DefaultLimits] where zero
	Log        io.Writer // receives what the worker prints; may be nil
	Core       Core      // confines the worker, unless zero
}

// A Client keeps one worker going, and replaces it when it dies. It serves one goroutine.
type Client[Job, Reply any] struct {
	start   func(context.Context) (*process, error)
	log     io.Writer
	process *process // nil until needed again
}

// Start starts a worker, and returns what it says of itself.
func (s Service[Setup, About, Job, Reply]) Start(ctx context.Context, c Config, setup Setup) (*Client[Job, Reply], About, error) {
	var about About
	c.Limits = Limits{cmp.Or(c.Limits.CPU, DefaultLimits.CPU), cmp.Or(c.Limits.Memory, DefaultLimits.Memory)}
	if c.Executable == "" {
		var err error
		if c.Executable, err = os.Executable(); err != nil {
			return nil, about, err
		}
	}
	p, about, err := s.open(ctx, c, setup)
	if err != nil {
		return nil, about, err
	}
	return &Client[Job, Reply]{log: c.Log, process: p, start: func(ctx context.Context) (*process, error) {
		p, _, err := s.open(ctx, c, setup)
		return p, err
	}}, about, nil
}

func (s Service[Setup, About, Job, Reply]) open(ctx context.Context, c Config, setup Setup) (*process, About, error) {
	var answer ready[About]
	p, err := startProcess(c, s.Name)
	if err != nil {
		return nil, answer.About, err
	}
	err = p.exchange(ctx, func() error {
		var theirs hello
		if err := p.in.Decode(&theirs); err != nil {
			return err
		}
		if ours := (hello{protocolVersion, s.Name, s.Version}); theirs != ours {
			answer.Refusal = fmt.Sprintf("%s speaks version %d.%d of the worker protocol, and this program %d.%d",
				c.Executable, theirs.Protocol, theirs.Version, ours.Protocol, ours.Version)
			return nil
		}
		if err := p.out.Encode(opening[Setup]{c.Limits, setup}); err != nil {
			return err
		}
		return p.in.Decode(&answer)
	})
	switch {
	case err != nil:
		fault := p.postmortem(err)
		return nil, answer.About, cmp.Or(ctx.Err(), fmt.Errorf("%s does not start as a shaderdb worker: %s", c.Executable, fault.Reason))
	case answer.Refusal != "":
		p.stop(nil)
		return nil, answer.About, errors.New(answer.Refusal)
	}
	return p, answer.About, nil
}

// Do answers each job, in order. An error means that no worker can be started, or that ctx ended.
func (c *Client[Job, Reply]) Do(ctx context.Context, jobs []Job) ([]Answer[Reply], error) {
	var all []Answer[Reply]
	err := c.each(ctx, jobs, func(answer Answer[Reply]) error {
		all = append(all, answer)
		return nil
	})
	return all, err
}

// each passes on the answers to jobs, in order, as they arrive.
func (c *Client[Job, Reply]) each(ctx context.Context, jobs []Job, yield func(Answer[Reply]) error) error {
	alone := false // whether a silent death has left the culprit unknown
	for len(jobs) > 0 {
		batch := jobs
		if alone {
			batch = jobs[:1]
		}
		got, fault, err := c.send(ctx, batch)
		if err != nil {
			return err
		}
		if fault != nil {
			// A job is blamed only on its second try, so a worker killed from outside costs nothing.
			if alone {
				got = []Answer[Reply]{{Fault: fault}}
			}
			alone = !alone
		}
		for _, answer := range got {
			if err := yield(answer); err != nil {
				return err
			}
		}
		jobs = jobs[len(got):]
	}
	return nil
}

// send returns the answers to some prefix of batch, or what became of a worker that gave none.
func (c *Client[Job, Reply]) send(ctx context.Context, batch []Job) (_ []Answer[Reply], _ *Fault, err error) {
	if c.process == nil {
		if c.process, err = c.start(ctx); err != nil {
			return nil, nil, err
		}
	}
	p := c.process
	var got answers[Reply]
	err = p.exchange(ctx, func() error {
		if err := p.out.Encode(batch); err != nil {
			return err
		}
		return p.in.Decode(&got)
	})
	if err != nil {
		c.process = nil
		return nil, p.postmortem(err), ctx.Err()
	}
	if got.Exiting {
		c.Close()
	}
	p.printed.forward(c.log)
	return got.Answers, nil, ctx.Err()
}

// Close ends the worker.
func (c *Client[Job, Reply]) Close() {
	if p := c.process; p != nil {
		c.process = nil
		p.stop(nil)
		p.printed.forward(c.log)
	}
}
