//go:build unix

package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// A server runs PostgreSQL's programs on the cluster's files.
type server struct {
	home     string
	folder   *os.File // holds the data and the log
	socket   string
	bin      string
	uid, gid int // who runs the programs
}

func newServer(home string) (*server, error) {
	s := &server{home: home, uid: os.Geteuid(), gid: os.Getegid()}
	version, _ := os.ReadFile(s.path("data", "PG_VERSION")) // absent until the cluster is created
	var err error
	if s.bin, err = findPrograms(home, string(bytes.TrimSpace(version))); err != nil {
		return nil, err
	}
	if s.socket, err = socketFolder(home); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.path(), 0o700); err != nil {
		return nil, err
	}
	if s.uid == 0 {
		if err := s.chooseOwner(); err != nil {
			return nil, err
		}
	}
	s.folder, err = os.Open(s.path())
	return s, err
}

func (s *server) path(name ...string) string {
	return filepath.Join(s.home, "postgres", filepath.Join(name...))
}

// chooseOwner finds somebody other than root, as whom PostgreSQL refuses to run.
func (s *server) chooseOwner() error {
	info, err := os.Stat(s.path())
	if err != nil {
		return err
	}
	if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
		s.uid, s.gid = int(owner.Uid), int(owner.Gid)
		return nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		if u, err := user.Lookup(name); err == nil {
			s.uid, _ = strconv.Atoi(u.Uid) // numeric on Unix
			s.gid, _ = strconv.Atoi(u.Gid)
			return os.Chown(s.path(), s.uid, s.gid)
		}
	}
	return errors.New("PostgreSQL does not run as root, and there is no user postgres or nobody")
}

// command prepares one of PostgreSQL's programs to work on a data folder.
func (s *server) command(ctx context.Context, program, data string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(s.bin, program))
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	cmd.Env = append(libraryPath(s.bin), "PATH=/usr/bin:/bin", "LC_ALL=C")
	folder := s.path()
	if s.uid != os.Geteuid() {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(s.uid), Gid: uint32(s.gid)}
		if runtime.GOOS == "linux" {
			// The owner may have no way through root's folders to the data, so it is handed the last one open.
			cmd.ExtraFiles, folder = []*os.File{s.folder}, "/proc/self/fd/3"
		}
	}
	cmd.Args = append(append(cmd.Args, "-D", filepath.Join(folder, data)), args...)
	return cmd
}

func run(cmd *exec.Cmd) error {
	var complaint bytes.Buffer // its output would bury that
	cmd.Stderr = &complaint
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Path, err, bytes.TrimSpace(complaint.Bytes()))
	}
	return nil
}

// create makes the data folder if there is none. It appears whole or not at all.
func (s *server) create(ctx context.Context) error {
	if _, err := os.Stat(s.path("data")); err == nil {
		return nil
	}
	if err := os.RemoveAll(s.path("new")); err != nil {
		return err
	}
	initdb := s.command(ctx, "initdb", "new", "--username="+role, "--auth=trust", "--encoding=UTF8", "--locale=C")
	initdb.Cancel = func() error { return syscall.Kill(-initdb.Process.Pid, syscall.SIGKILL) } // with its children
	if err := run(initdb); err != nil {
		return fmt.Errorf("creating the database in %s, which SHADERDB_HOME moves: %w", s.path(), err)
	}
	return os.Rename(s.path("new"), s.path("data"))
}

// launch starts the server, detached. The channel tells if it exits.
func (s *server) launch() (<-chan error, error) {
	log, err := os.OpenFile(s.logPath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := s.command(context.Background(), "postgres", "data", "-k", s.socket, "-p", port, "-c", "listen_addresses=", "-c", "jit=off",
		"-c", "wal_init_zero=off", "-c", "wal_buffers=16MB") // a large run fills many log files, each of which would be written twice
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	return exited, nil
}

func (s *server) logPath() string { return filepath.Join(s.home, "postgres.log") }

func (s *server) lastWords() string {
	log, _ := os.ReadFile(s.logPath()) // the path is given either way
	return fmt.Sprintf("%s (from %s)", bytes.TrimSpace(log[max(0, len(log)-600):]), s.logPath())
}

func (s *server) stop() error {
	err := run(s.command(context.Background(), "pg_ctl", "data", "stop", "--mode=fast", "--wait"))
	_ = os.Remove(s.socket) // stays if a server still has its socket there
	return err
}
