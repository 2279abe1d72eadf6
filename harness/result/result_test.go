package result_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/result/resulttest"
)

func sample() *result.Run {
	return resulttest.Run(
		"a/1.frag: FS SIMD16: inst=5 spills=1 fills=2 cycles=2.25",
		"a/2\n.frag: VS: inst=9007199254740991 cycles=3",
		"b/3.frag: crashed: panic",
		"b/4.frag: unsupported: doubles")
}

func TestLog(t *testing.T) {
	var log, problems strings.Builder
	run := sample()
	run.Programs[0].Path, run.Programs[2].Outcomes[0].Command = "./gl/a/1.frag", "shaderdb compile"
	run.WriteProblems(&problems)
	if err := run.WriteLog(&log); err != nil {
		t.Fatal(err)
	}
	want := `./gl/a/1.frag - FS SIMD16 shader: 5 inst, 1:2 spills:fills, 2.25 cycles
a/2\n.frag - VS shader: 9007199254740991 inst, 3 cycles
FAIL: b/3.frag: panic; to reproduce: shaderdb compile
UNSUPPORTED: b/4.frag: doubles
`
	if got := log.String() + problems.String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestFilesRoundTrip(t *testing.T) {
	for _, name := range []string{"a.run", "new folder/a.json"} {
		path := filepath.Join(t.TempDir(), name)
		if err := sample().WriteFile(path); err != nil {
			t.Fatal(err)
		}
		got, err := result.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := resulttest.JSON(got), resulttest.JSON(sample()); got != want {
			t.Errorf("%s holds\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestShardsOfOtherHardwareDoNotMerge(t *testing.T) {
	var shards []*result.Run
	for i, hardware := range []string{"Navi 21", "Polaris"} {
		run := resulttest.Run(hardware + ": FS: inst=1")
		run.Corpus.Shard, run.Targets[0].Hardware = fmt.Sprint(i+1, "/2"), hardware
		shards = append(shards, run)
	}
	if _, err := result.Merge(shards); err == nil || !strings.Contains(err.Error(), "differ in their targets") || shards[0].ShardSet() == shards[1].ShardSet() {
		t.Errorf("got %v", err)
	}
}

// The first released format must stay readable: never update this text.
const version1 = `{"format":"shaderdb-run","version":1,"label":"l","build":"ff00000000000001","corpus":{},"complete":true,
"targets":[{"name":"xe","metrics":[{"name":"inst","better":"lower"},{"name":"sends","better":"lower"}]}],
"programs":[{"name":"a/b","outcomes":[{"target":"xe","status":"ok","shaders":[{"stage":"FS","values":[null, 7]}]}]}]}`

func TestReadFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.run")
	for text, want := range map[string]string{
		version1:            "a/b - FS shader: 7 sends\n",
		"\ufeff" + version1: "a/b - FS shader: 7 sends\n",
		version1[:200]:      "cut short",
		"\x28\xb5\x2f\xfd?": "cut short",
		"":                  "not a run file",
		`{"a": 1}`:          "not a run file",
		strings.Replace(version1, `"version":1`, `"version":2`, 1):    "a newer shaderdb",
		strings.Replace(version1, `"lower"`, `"Higher"`, 1):           "not lower, higher or neutral",
		strings.Replace(version1, `"ok"`, `"OK"`, 1):                  "none of [ok ",
		strings.Replace(version1, `7]`, `7, 8]`, 1):                   "more values than",
		strings.Replace(version1, `"target":"xe"`, `"target":"x"`, 1): "not among the run's targets",
	} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		run, err := result.ReadFile(path)
		if err == nil {
			err = run.WriteLog(&got)
		}
		if err != nil {
			got.WriteString(err.Error())
		}
		if !strings.Contains(got.String(), want) {
			t.Errorf("%.40q: got %q, want %q", text, &got, want)
		}
	}
}

func FuzzRunFile(f *testing.F) {
	packed, err := sample().Pack()
	if err != nil {
		f.Fatal(err)
	}
	f.Add(packed)
	f.Add([]byte(resulttest.JSON(sample())))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := result.Unpack(bytes.NewReader(data))
		if err != nil {
			return
		}
		run, err := result.Decode(text)
		if err != nil {
			return
		}
		written := resulttest.JSON(run)
		again, err := result.Decode(strings.NewReader(written))
		if err = errors.Join(err, run.WriteLog(io.Discard)); err != nil || resulttest.JSON(again) != written {
			t.Errorf("the run does not survive being written again (error %v):\n%s", err, written)
		}
	})
}
