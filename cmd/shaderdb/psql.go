package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"

	"github.com/spf13/cobra"
)

func psqlCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "psql [-- ARGUMENT...]",
		Short:   "Open the database in psql",
		Long:    "Open the database in psql. The private server runs for as long as psql does.",
		Example: `  shaderdb psql -- -c "SELECT application, sum(value) FROM results WHERE run_id = 1 AND metric = 'inst' GROUP BY 1"`,
	}
	archive := archiveFlag(cmd)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usageError{fmt.Errorf("%w; psql's own flags go after --", err), cmd}
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		defer archive.Close()
		store, err := archive.Store(cmd.Context())
		if err != nil {
			return err
		}
		signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C cancels a query, not the session
		psql := store.Client("psql", args...)
		psql.Stdin, psql.Stdout, psql.Stderr = os.Stdin, os.Stdout, os.Stderr
		err = psql.Run()
		if _, exited := errors.AsType[*exec.ExitError](err); exited {
			return statusUsage
		}
		return err
	}
	return cmd
}
