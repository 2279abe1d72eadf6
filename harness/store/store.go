// Package store keeps runs in PostgreSQL: on a server that the user names, or else in a private
// cluster that runs only while it is used. The schema and its reasons are in package migrations.
package store

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/shaderdb/shaderdb/harness/home"
	"github.com/shaderdb/shaderdb/harness/store/cluster"
	"github.com/shaderdb/shaderdb/migrations"
)

// A Store is a connection to a database of runs. It serves one goroutine at a time.
type Store struct {
	conn    *pgx.Conn
	cluster *cluster.Cluster // nil if the server is the user's
}

// Open connects to the server that url names, or to the private cluster if url is empty,
// and brings the schema up to date.
func Open(ctx context.Context, url string) (_ *Store, err error) {
	s := new(Store)
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if url == "" {
		dir, err := home.Dir()
		if err != nil {
			return nil, err
		}
		if s.cluster, err = cluster.Open(ctx, dir); err != nil {
			return nil, err
		}
		url = s.cluster.URL
	}
	if s.conn, err = pgx.Connect(ctx, url); err != nil {
		return nil, err
	}
	return s, migrate(ctx, s.conn.Config())
}

// Client prepares one of PostgreSQL's client programs, such as psql, to use the database.
// It must finish before the store is closed.
func (s *Store) Client(program string, args ...string) *exec.Cmd {
	args = append([]string{"--dbname", s.conn.Config().ConnString()}, args...)
	if s.cluster != nil {
		return s.cluster.Client(program, args...)
	}
	return exec.Command(program, args...)
}

// Close disconnects. The private cluster stops once its last user has gone.
func (s *Store) Close() {
	if s.conn != nil {
		_ = s.conn.Close(context.Background()) // all work has been committed or abandoned
	}
	if s.cluster != nil {
		s.cluster.Close()
	}
}

func migrate(ctx context.Context, config *pgx.ConnConfig) error {
	db := stdlib.OpenDB(*config)
	defer db.Close()
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files,
		goose.WithSessionLocker(locker), goose.WithTableName("shaderdb_migrations"))
	if err != nil {
		return err
	}
	current, latest, err := provider.GetVersions(ctx)
	switch {
	case err == nil && current == latest:
		return nil
	case err == nil && current > latest:
		return fmt.Errorf("a newer shaderdb wrote this database (schema %d; this one knows up to %d), so it is left untouched", current, latest)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("setting up the database: %w", err)
	}
	return nil
}

// ErrNotFound says that no stored run fits a description.
var ErrNotFound = errors.New("no such run")
