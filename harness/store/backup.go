package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/shaderdb/shaderdb/internal/whole"
)

// Backup writes a database to a file, which appears whole or not at all. It works on any version of the schema.
func Backup(ctx context.Context, url, path string) error {
	s, err := connect(ctx, url)
	if err != nil {
		return err
	}
	defer s.Close()
	return whole.Write(path, func(file io.Writer) error { return s.runClient(nil, file, "pg_dump", "--format=custom") })
}

// Restore reads a backup into a database that has none of our tables, whole or not at all.
func Restore(ctx context.Context, url, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	s, err := connect(ctx, url)
	if err != nil {
		return err
	}
	defer s.Close()
	var used bool
	if err := s.pool.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL`, versionTable).Scan(&used); err != nil {
		return err
	}
	if used {
		return errors.New("shaderdb has used this database, so it is left untouched; restore into a new one, or a new SHADERDB_HOME")
	}
	return s.runClient(file, nil, "pg_restore", "--single-transaction", "--no-owner", "--no-privileges")
}

func (s *Store) runClient(in io.Reader, out io.Writer, program string, args ...string) error {
	var complaint bytes.Buffer
	cmd := s.Client(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, &complaint
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, bytes.TrimSpace(complaint.Bytes()))
	}
	return nil
}
