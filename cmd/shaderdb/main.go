// Shaderdb compiles corpora of shaders, records their statistics, and reports what changed.
//
// Each command has a file of its own, which turns flags into a call on the harness and the
// outcome into an exit status. Results go to standard output, progress to standard error.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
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
		Use:           "shaderdb",
		Short:         "Compile shader corpora and report what a compiler change did to them",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		demoCommand(),
		runCommand(),
		reportCommand(),
		abCommand(),
		gateCommand(),
		explainCommand(),
		bisectCommand(),
		compileCommand(),
		libraryCommand(),
		verifyCommand(),
		fuzzCommand(),
		reduceCommand(),
		nightlyCommand(),
		historyCommand(),
		alertsCommand(),
		serveCommand(),
		workerCommand(),
		mergeCommand(),
		runsCommand(),
		importCommand(),
		exportCommand(),
		pruneCommand(),
		backupCommand(),
		restoreCommand(),
		psqlCommand(),
		targetsCommand(),
		internalCommand(),
	)
	return root
}

func main() {
	// A first signal cancels the command, which cleans up; a second one kills it.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(int(statusOf(ctx, rootCommand().ExecuteContext(ctx))))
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
	fmt.Fprintln(os.Stderr, "shaderdb:", err)
	return statusUsage
}
