package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shaderdb/shaderdb/harness/result"
)

var echo = Service[string, string, string, string]{Name: "echo", Version: 1}

var hoard [][]byte

func recurse(n int) int { return recurse(n+1) + 1 } //nolint:staticcheck // overflows on purpose

func openEcho(setup string) (string, func(string) string, error) {
	if setup == "refuse" {
		return "", nil, errors.New("no such target")
	}
	corrupt := false
	return "about " + setup, func(job string) string {
		switch verb, argument, _ := strings.Cut(job, " "); verb {
		case "panic":
			corrupt = true
			panic("on purpose")
		case "overflow":
			return fmt.Sprint(recurse(0))
		case "spin":
			for {
				CPUTime()
			}
		case "sleep":
			time.Sleep(time.Hour)
		case "eat":
			hoard = append(hoard, make([]byte, 256<<20))
			time.Sleep(time.Hour)
		case "print":
			fmt.Println(argument)
		case "die-once":
			if os.Mkdir(argument, 0o700) == nil {
				os.Exit(9)
			}
		}
		if corrupt {
			return "corrupt"
		}
		return strings.ToUpper(job)
	}, nil
}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "internal" {
		if echo.Serve(openEcho) != nil {
			os.Exit(2)
		}
		return
	}
	m.Run()
}

func TestAFaultCostsOneJob(t *testing.T) {
	for job, want := range map[string]Fault{
		"panic":    {result.Crashed, "panic: on purpose (in worker.openEcho.func1, worker_test.go:"},
		"overflow": {result.Died, "fatal error: stack overflow"},
		"spin":     {result.TimedOut, "of CPU time"},
		"sleep":    {result.TimedOut, "no answer after"},
		"eat":      {result.OutOfMemory, "128 MiB"},
	} {
		t.Run(job, func(t *testing.T) {
			t.Parallel()
			limits := Limits{Memory: 128 << 20}
			if want.Status == result.TimedOut {
				limits.CPU = 200 * time.Millisecond
			}
			client, _, err := echo.Start(t.Context(), Config{Limits: limits}, "")
			if err != nil {
				t.Fatal(err)
			}
			defer client.Close()
			got, err := client.Do(t.Context(), []string{"a", job, "b"})
			if err != nil || len(got) != 3 || got[0].Reply != "A" || got[2].Reply != "B" {
				t.Fatalf("got %+v, %v", got, err)
			}
			if f := got[1].Fault; f == nil || f.Status != want.Status || !strings.Contains(f.Reason, want.Reason) {
				t.Errorf("got %+v, want %+v", f, want)
			}
		})
	}
}

func TestSuperviseAnswersEveryJobOnce(t *testing.T) {
	jobs := []string{"print noise", "die-once " + filepath.Join(t.TempDir(), "died")}
	for i := range 500 {
		jobs = append(jobs, fmt.Sprint("job", i))
	}
	got := make([]string, len(jobs))
	about, err := echo.Supervise(t.Context(), Config{}, "this", Work[string, string]{
		Jobs: jobs, Workers: 3, Size: func(i int) int64 { return int64(i%7) << 10 },
		Done: func(i int, answer Answer[string]) error {
			got[i] += answer.Reply
			return nil
		},
	})
	if err != nil || about != "about this" {
		t.Fatalf("got %q, %v", about, err)
	}
	for i, job := range jobs {
		if got[i] != strings.ToUpper(job) {
			t.Errorf("%q was answered with %q", job, got[i])
		}
	}
}

func TestPrintingIsForwarded(t *testing.T) {
	var log strings.Builder
	client, _, err := echo.Start(t.Context(), Config{Log: &log}, "")
	if err != nil {
		t.Fatal(err)
	}
	_, err = client.Do(t.Context(), []string{"print noise"})
	client.Close()
	if err != nil || !strings.HasPrefix(log.String(), "noise\n") {
		t.Errorf("got %q, %v", &log, err)
	}
}

func TestCancellationIsNoFault(t *testing.T) {
	client, _, err := echo.Start(t.Context(), Config{}, "")
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if got, err := client.Do(ctx, []string{"sleep"}); len(got) > 0 || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWorkersThatCannotServe(t *testing.T) {
	newer := echo
	newer.Version++
	_, _, refused := echo.Start(t.Context(), Config{}, "refuse")
	_, _, mismatched := newer.Start(t.Context(), Config{}, "")
	_, _, stranger := echo.Start(t.Context(), Config{Executable: "false"}, "")
	for want, err := range map[string]error{"no such target": refused, "version 1.1": mismatched, "does not start as a shaderdb worker": stranger} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
