package harness

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/verify"
	"github.com/shaderdb/shaderdb/harness/worker"
)

// The test binary also serves as a fake compiler, whose faults are words in this variable.
// A number among them is added to every count.
const faultsVariable = "FAKE_FAULTS"

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) != 4 || os.Args[1] != "internal":
		m.Run()
	case os.Args[3] == compileService.Name:
		_ = compileService.Serve(openFake)
	default:
		_ = verifyService.Serve(openFakeChecker)
	}
}

func has(fault string) bool { return slices.Contains(strings.Fields(os.Getenv(faultsVariable)), fault) }

// fakeCompile counts a program's bytes. The one in app0 is where faults strike, and only for the target "b".
func fakeCompile(j job, target string) result.Outcome {
	text, err := j.read()
	if err != nil {
		return failure(target, j.Path, err)
	}
	count := len(text)
	for word := range strings.FieldsSeq(os.Getenv(faultsVariable)) {
		n, _ := strconv.Atoi(word)
		count += n
	}
	struck := strings.Contains(j.Path, "app0") && target == "b"
	switch {
	case has("panic") && struck, has("always-panic"):
		panic("on purpose")
	case has("hang"):
		spin(time.Hour)
	case has("slow") && struck:
		spin(5 * time.Millisecond)
	case has("random") && struck:
		count += rand.IntN(1 << 30)
	case has("waver") && struck:
		count += rand.IntN(1 << 16)
	}
	return result.Outcome{Target: target, Status: result.OK, Shaders: []result.Shader{
		{Key: result.Key{Stage: "FS", Variant: "SIMD8"}, Code: result.Hash(count), Values: result.Values{float64(count)}},
	}}
}

func spin(d time.Duration) {
	for end := worker.CPUTime() + d; worker.CPUTime() < end; {
		continue
	}
}

func openFake(s setup) (said about, do func(job) reply, err error) {
	for _, name := range []string{"a", "b"} {
		if len(s.Targets) == 0 || slices.Contains(s.Targets, name) {
			said.Targets = append(said.Targets, result.Target{Name: name, Metrics: []result.Metric{{Name: "inst", Better: result.Lower}}})
			if has("driver") {
				said.Targets[len(said.Targets)-1].Driver = "fake"
			}
		}
	}
	return said, func(j job) reply {
		r := reply{Hash: j.hash(), Passes: []passTime{{"only", time.Microsecond}}}
		for _, t := range said.Targets {
			r.Outcomes = append(r.Outcomes, fakeCompile(j, t.Name))
			if s.KeepCode {
				r.Code = append(r.Code, []byte(t.Name))
			}
		}
		return r
	}, nil
}

func openFakeChecker(s verifySetup) (bool, func(job) verifyReply, error) {
	return true, func(j job) verifyReply {
		r := verifyReply{Outcome: new(fakeCompile(j, s.Target))}
		if has("wrong") && strings.Contains(j.Path, "app0") {
			r.Verdict = verify.Verdict{Status: verify.Failed, Reason: "red, not green"}
		}
		return r
	}, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(path, text string) {
	must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

func fake(faults string) Build {
	return Build{Executable: must(os.Executable()), Env: []string{faultsVariable + "=" + faults}}
}

// fakeWorkload makes a corpus of eight applications in a new current folder.
func fakeWorkload(t *testing.T) Workload {
	t.Setenv("SHADERDB_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	for i := range 8 {
		write(fmt.Sprintf("corpus/app%d/a b.frag", i), strings.Repeat("x", 100+i))
	}
	w := Workload{Workers: 2}
	must(0, w.Find("", []string{"corpus"}))
	return w
}
