package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	child "github.com/shaderdb/shaderdb/harness/internal/process"
	"github.com/shaderdb/shaderdb/harness/result"
)

// A process is the supervisor's end of a running worker.
type process struct {
	cmd               *exec.Cmd
	requests, answers *os.File
	out               *gob.Encoder
	in                *gob.Decoder
	printed           printed
	patience          time.Duration
}

func startProcess(c Config, service string) (*process, error) {
	theirIn, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	answers, theirOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, requests.Close())
	}
	defer theirOut.Close()

	p := &process{
		cmd:      exec.Command(c.Executable, "internal", "worker", service), //nolint:noctx // exchange and stop end it
		requests: requests, answers: answers, out: gob.NewEncoder(requests), in: gob.NewDecoder(answers),
		// The worker enforces its limit in CPU time. This catches one that waits forever, with room for a busy machine.
		patience: 6*c.Limits.CPU + 5*time.Second,
	}
	// With one thread the collector's work is part of each job's time, and N workers need N cores.
	p.cmd.Env = append(append(os.Environ(), "GOMAXPROCS=1"), c.Env...)
	p.cmd.Stdout, p.cmd.Stderr = &p.printed, &p.printed
	p.cmd.WaitDelay = time.Second
	child.Isolate(p.cmd)
	bequeath(p.cmd, theirIn, theirOut)
	if err := c.Core.start(p.cmd); err != nil {
		return nil, errors.Join(err, requests.Close(), answers.Close())
	}
	return p, nil
}

// exchange runs talk, which reads and writes the pipes, until the context or the process's patience ends.
func (p *process) exchange(ctx context.Context, talk func() error) error {
	ctx, cancel := context.WithTimeout(ctx, p.patience)
	defer cancel()
	// Closing the pipes wakes talk on every system, whereas Windows' have no deadlines.
	spare := context.AfterFunc(ctx, func() { _, _ = p.requests.Close(), p.answers.Close() })
	if err := talk(); spare() {
		return err
	}
	return os.ErrDeadlineExceeded
}

// stop ends the process. One that has hung up is given a moment to finish dying by itself,
// so that its own exit status is the one reported.
func (p *process) stop(cause error) {
	grace := time.Second
	if errors.Is(cause, os.ErrDeadlineExceeded) {
		grace = 0
	}
	_ = p.requests.Close()
	kill := time.AfterFunc(grace, func() { _ = p.cmd.Process.Kill() })
	_ = p.cmd.Wait() // the state is in p.cmd
	kill.Stop()
	_ = p.answers.Close()
}

// postmortem stops a process with which an exchange failed, and says what became of it.
func (p *process) postmortem(cause error) *Fault {
	p.stop(cause)
	if errors.Is(cause, os.ErrDeadlineExceeded) {
		return &Fault{result.TimedOut, fmt.Sprintf("no answer after %v", p.patience)}
	}
	reason, last := "the worker ended ("+p.cmd.ProcessState.String()+")", ""
	for line := range strings.Lines(p.printed.take()) {
		if strings.HasPrefix(line, "SIG") { // Go's word for a crash in a driver, which may have just said why
			return &Fault{result.Died, "the worker ended (" + strings.TrimSpace(line) + ")" + last}
		}
		if line = strings.TrimSpace(line); line != "" {
			last = ": " + line
		}
		if strings.HasPrefix(line, "fatal error: ") || strings.HasPrefix(line, "panic: ") {
			break
		}
	}
	return &Fault{result.Died, reason + last}
}

// printed collects a worker's standard output and error, up to a bound for each batch.
type printed struct {
	mu   sync.Mutex
	text []byte
}

func (p *printed) Write(data []byte) (int, error) {
	const bound = 4 << 20
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = append(p.text, data[:min(len(data), bound-len(p.text))]...)
	return len(data), nil
}

func (p *printed) take() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := string(p.text)
	p.text = p.text[:0]
	return text
}

func (p *printed) forward(w io.Writer) {
	if text := p.take(); text != "" && w != nil {
		fmt.Fprint(w, text)
	}
}
