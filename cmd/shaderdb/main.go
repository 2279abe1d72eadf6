// Shaderdb compiles corpora of shaders, records their statistics, and reports what changed.
//
// Each command has a file of its own, which turns flags into a call on the harness and the
// outcome into an exit status. Results go to standard output, progress to standard error.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness/config"
	"github.com/shaderdb/shaderdb/harness/repo"
	"github.com/shaderdb/shaderdb/internal/plain"
)

// An exitStatus is returned as an error by a command that has already said what it found.
// Any other error is printed, and exits with statusUsage.
type exitStatus int

const (
	statusFailed     exitStatus = 1 // a regression, a wrong answer or a shader that failed
	statusUsage      exitStatus = 2 // a fault in the command line or the environment
	statusIncomplete exitStatus = 3 // a run that is incomplete or cannot be compared
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "shaderdb",
		Short: "Compile shader corpora and report what a compiler change did to them",
		Example: `  shaderdb demo                        # two runs of the built-in corpus, and a report
  shaderdb run shaders --label before  # compile a corpus, and store the run
  shaderdb ab HEAD                     # judge the uncommitted changes`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Measure and compare", demoCommand(), runCommand(), reportCommand(), abCommand(), gateCommand(), explainCommand(), bisectCommand())
	group("Work on the compiler", compileCommand(), libraryCommand(), verifyCommand(), fuzzCommand(), reduceCommand(), targetsCommand())
	group("Track a branch", nightlyCommand(), historyCommand(), alertsCommand(), serveCommand())
	group("Use many machines", workerCommand(), mergeCommand())
	group("Keep runs", runsCommand(), importCommand(), exportCommand(), pruneCommand(), backupCommand(), restoreCommand(), psqlCommand())
	root.AddCommand(internalCommand())

	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError{err, cmd} })
	root.SetVersionTemplate("shaderdb {{.Version}}\n")
	// Cobra's own flag would also be -v, so that `gate -v`, meant to be verbose, would pass without judging anything.
	root.PersistentFlags().Bool("version", false, "print the version")
	root.SetGlobalNormalizationFunc(otherSpellings)
	useSections(root)
	version := version()
	walk(root, func(cmd *cobra.Command) { cmd.Version = version })
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) {
		if cmd.Name() == cobra.ShellCompRequestCmd { // no other command should wait for this
			walk(root, completeFlags)
		}
	}
	return root
}

func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		walk(child, visit)
	}
}

// version is the one that the Go tool stamped: a tag, or else the commit's date and hash.
func version() string {
	number := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		number = info.Main.Version
	}
	return fmt.Sprintf("%s %s/%s %s", number, runtime.GOOS, runtime.GOARCH, runtime.Version())
}

// A usageError is a mistake in the form of a command line.
type usageError struct {
	error
	cmd *cobra.Command
}

func main() {
	// A first signal cancels the command, which cleans up; a second one kills it, unless it is
	// only the echo of the first, which timeout and CI runners send to the process and then to its group.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	cmd, err := rootCommand().ExecuteContextC(ctx)
	if err != nil && !cmd.HasParent() { // an unknown command
		err = usageError{err, cmd}
	}
	os.Exit(int(statusOf(ctx, err)))
}

func statusOf(ctx context.Context, err error) exitStatus {
	status, reported := errors.AsType[exitStatus](err)
	switch {
	case err == nil || reported:
		return status
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "shaderdb: interrupted")
		return statusIncomplete
	}
	message := err.Error()
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		message = strings.ReplaceAll(message, cause.Path, plain.Line(cause.Path))
	}
	fmt.Fprint(os.Stderr, plain.Lines("shaderdb: "+message+"\n"+advice(err)))
	return statusUsage
}

// advice says what to do about the errors of libraries and of the system, which know nothing of this program.
func advice(err error) string {
	if mistake, ok := errors.AsType[usageError](err); ok {
		return "See `" + mistake.cmd.CommandPath() + " --help`.\n"
	}
	if _, ok := errors.AsType[*repo.BuildError](err); ok {
		return "The command is `build` in " + config.Name + ", or --build. By default it builds shaderdb itself.\n"
	}
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return "Free some space, or write elsewhere; SHADERDB_HOME moves the database and the caches.\n"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return "Check the permissions of that path, or choose another.\n"
	case errors.Is(err, fs.ErrNotExist):
		if cause, ok := errors.AsType[*fs.PathError](err); ok && filepath.IsAbs(cause.Path) {
			return "Check the path.\n"
		}
		if dir, err := os.Getwd(); err == nil {
			return "Check the path; a relative one starts from " + dir + ".\n"
		}
	case errors.Is(err, exec.ErrNotFound):
		return "Install that program, or add its folder to the PATH.\n"
	}
	return ""
}
