package cluster

import (
	"context"
	"errors"
	"os/exec"
)

// ErrNotInstalled says that there is no private server. It rests on Unix's sockets and their permissions.
var ErrNotInstalled = errors.New("there is no private database on Windows: name a PostgreSQL server with --db or SHADERDB_DB, or use run files (--no-db -o FILE)")

// A Cluster would be a claim on a running server.
type Cluster struct{ URL string }

// Open returns [ErrNotInstalled].
func Open(context.Context, string) (*Cluster, error) { return nil, ErrNotInstalled }

// Keep returns [ErrNotInstalled].
func Keep(string) error { return ErrNotInstalled }

// Client prepares a program from the PATH.
func (*Cluster) Client(program string, args ...string) *exec.Cmd {
	return exec.Command(program, args...)
}

// Close does nothing.
func (*Cluster) Close() {}
