//go:build unix

package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	role = "shaderdb"
	port = "5432" // only a part of the socket's name
	poll = 5 * time.Millisecond
)

// A Cluster is a claim on a running server.
type Cluster struct {
	URL     string
	bin     string
	clients *flock.Flock
}

// Client prepares one of the programs that were installed with the server.
func (c *Cluster) Client(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(c.bin, program), args...)
	cmd.Env = append(os.Environ(), libraryPath(c.bin)...)
	return cmd
}

// Close gives the claim up.
func (c *Cluster) Close() { _ = c.clients.Close() } // exiting would release it too

func lockIn(home, name string) *flock.Flock {
	return flock.New(filepath.Join(home, "postgres-"+name+".lock"))
}

// Open returns the cluster under home, creating and starting it if need be. The running
// executable must answer `internal keeper HOME` by calling [Keep].
func Open(ctx context.Context, home string) (_ *Cluster, err error) {
	c, starting := &Cluster{clients: lockIn(home, "clients")}, lockIn(home, "start")
	if _, err := c.clients.TryRLockContext(ctx, poll); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	if _, err := starting.TryLockContext(ctx, poll); err != nil {
		return nil, err
	}
	defer starting.Close()

	s, err := newServer(home)
	if err != nil {
		return nil, err
	}
	defer s.folder.Close()
	c.bin = s.bin
	if err := s.create(ctx); err != nil {
		return nil, err
	}
	if err := startKeeper(home); err != nil {
		return nil, err
	}
	if err := s.makeSocketFolder(); err != nil {
		return nil, err
	}
	// Everything is spelt out, lest PGPORT or the like lead elsewhere.
	c.URL = "postgresql://" + role + "@/postgres?" + url.Values{"host": {s.socket}, "port": {port}, "sslmode": {"disable"}}.Encode()
	if err := s.ensureRunning(ctx, c.URL); err != nil {
		return nil, err
	}
	return c, nil
}

// startKeeper starts a keeper unless there is one.
func startKeeper(home string) error {
	probe := lockIn(home, "keeper")
	vacant, err := probe.TryLock()
	if err := errors.Join(err, probe.Close()); err != nil || !vacant {
		return err
	}
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	keeper := exec.Command(executable, "internal", "keeper", home)
	keeper.Dir, keeper.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	if err := keeper.Start(); err != nil {
		return err
	}
	go keeper.Wait() //nolint:errcheck // only reaps it
	return nil
}

// Keep waits until the cluster under home has no users, and stops it.
func Keep(home string) error {
	keeper, clients := lockIn(home, "keeper"), lockIn(home, "clients")
	s, err := newServer(home)
	if err != nil {
		return err
	}
	if err := errors.Join(keeper.Lock(), clients.Lock()); err != nil {
		return err
	}
	// The next user must find the keeper's place vacant, so that lock goes first.
	return errors.Join(s.stop(), keeper.Close(), clients.Close())
}

// socketFolder is outside the home, because the path of a socket is limited to about 100 bytes.
func socketFolder(home string) (string, error) {
	resolved, err := filepath.EvalSymlinks(home)
	return fmt.Sprintf("/tmp/shaderdb-%d-%016x", os.Geteuid(), xxhash.Sum64String(resolved)), err
}

func (s *server) makeSocketFolder() error {
	if err := os.Mkdir(s.socket, 0o700); err == nil {
		return os.Lchown(s.socket, s.uid, s.gid)
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	info, err := os.Lstat(s.socket)
	if err != nil {
		return err
	}
	if !info.IsDir() || info.Mode().Perm() != 0o700 || int(info.Sys().(*syscall.Stat_t).Uid) != s.uid {
		return fmt.Errorf("%s is not a private folder of the database's owner; remove it", s.socket)
	}
	return nil
}

// ensureRunning returns once the server accepts connections, starting it if nothing listens.
func (s *server) ensureRunning(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute) // room to recover from a crash
	defer cancel()
	var exited <-chan error
	for launches := 0; ; {
		conn, err := pgconn.Connect(ctx, url)
		if err == nil {
			return conn.Close(ctx)
		}
		refusal, listening := errors.AsType[*pgconn.PgError](err)
		const startingUp = "57P03"
		if listening && refusal.Code != startingUp {
			return err
		}
		if !listening && exited == nil {
			if exited, err = s.launch(); err != nil {
				return err
			}
			launches++
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-exited:
			// The children of a server that was killed hold its memory for a moment.
			if exited = nil; launches == 5 {
				return fmt.Errorf("PostgreSQL does not start: %s", s.lastWords())
			}
			time.Sleep(200 * time.Millisecond)
		case <-time.After(poll):
		}
	}
}
