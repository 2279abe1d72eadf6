package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"shaderdb": main, "fakecompiler": fakeCompiler, "othercompiler": otherCompiler})
}

// TestScripts runs the sessions in testdata. In them, `exits N ARGS...` runs shaderdb and checks its status,
// and `await COMMAND...` repeats a command until it succeeds.
func TestScripts(t *testing.T) { runScripts(t, "testdata") }

func runScripts(t *testing.T, dir string) {
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			cache, _ := os.UserCacheDir() // where PostgreSQL may have been unpacked
			env.Setenv("XDG_CACHE_HOME", cache)
			env.Setenv("SHADERDB_PG_BIN", os.Getenv("SHADERDB_PG_BIN"))
			env.Setenv("SHADERDB_HOME", home)
			testdata, _ := filepath.Abs("testdata")
			env.Setenv("TESTDATA", testdata)
			env.Defer(func() { // the server must stop before its files go
				for range 1000 {
					if _, err := os.Stat(filepath.Join(home, "postgres/data/postmaster.pid")); err != nil {
						return
					}
					time.Sleep(20 * time.Millisecond)
				}
			})
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"await": func(ts *testscript.TestScript, _ bool, args []string) {
				for deadline := time.Now().Add(time.Minute); ts.Exec(args[0], args[1:]...) != nil; time.Sleep(100 * time.Millisecond) {
					if time.Now().After(deadline) {
						ts.Fatalf("it never succeeds")
					}
				}
			},
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				status, err := 0, ts.Exec("shaderdb", args[1:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					status, err = exit.ExitCode(), nil
				}
				if err != nil || strconv.Itoa(status) != args[0] {
					ts.Fatalf("exit status %d (%v), want %s", status, err, args[0])
				}
			},
		},
	})
}
