package main

import (
	"github.com/spf13/cobra"

	"github.com/shaderdb/shaderdb/harness/store"
)

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "backup FILE",
		Short:   "Write the whole database to a file, with pg_dump",
		Example: "  shaderdb backup shaderdb.dump",
		Args:    arguments(1, 1),
	}
	archive := archiveFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return store.Backup(cmd.Context(), archive.URL, args[0])
	}
	return cmd
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "restore FILE",
		Short:   "Read a backup into an empty database, with pg_restore",
		Example: "  shaderdb restore shaderdb.dump --db postgres://db.example.org/shaderdb",
		Args:    arguments(1, 1),
	}
	archive := archiveFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return store.Restore(cmd.Context(), archive.URL, args[0])
	}
	return cmd
}
