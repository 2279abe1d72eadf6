// Package storetest gives tests a database.
package storetest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shaderdb/shaderdb/harness/store/cluster"
)

// Keep plays the keeper of a private cluster and exits, if this process was started as one.
func Keep() {
	if len(os.Args) == 4 && os.Args[1] == "internal" && os.Args[2] == "keeper" {
		_ = cluster.Keep(os.Args[3]) // nobody is listening
		os.Exit(0)
	}
}

// PrivateHome gives a test a cluster of its own, and checks that it stops by itself. TestMain must call [Keep].
func PrivateHome(t testing.TB) (pidFile string) {
	dir := filepath.Join(t.TempDir(), "a home with a long name", strings.Repeat("x", 100))
	t.Setenv("SHADERDB_HOME", dir)
	pidFile = filepath.Join(dir, "postgres", "data", "postmaster.pid")
	t.Cleanup(func() {
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			if _, err := os.Stat(pidFile); err != nil {
				return
			}
		}
		t.Error("the server outlives its last user")
	})
	return pidFile
}
