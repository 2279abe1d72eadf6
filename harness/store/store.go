// Package store keeps runs in PostgreSQL: on a server that the user names, or else in a private
// cluster that runs only while it is used. The schema and its reasons are in package migrations.
package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/shaderdb/shaderdb/harness/home"
	"github.com/shaderdb/shaderdb/harness/store/cluster"
	"github.com/shaderdb/shaderdb/migrations"
)

// A Store is a database of runs. It is safe for concurrent use.
type Store struct {
	pool    *pgxpool.Pool
	cluster *cluster.Cluster // nil if the server is the user's
}

// Open connects to the server that url names, or to the private cluster if url is empty,
// and brings the schema up to date.
func Open(ctx context.Context, url string) (*Store, error) {
	s, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	if err := s.migrate(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// connect is like [Open], but leaves the database as it finds it.
func connect(ctx context.Context, url string) (_ *Store, err error) {
	s := new(Store)
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if url == "" {
		if s.cluster, err = openCluster(ctx); err != nil {
			return nil, err
		}
		url = s.cluster.URL
	}
	config, err := parseSettings(url)
	if err != nil {
		return nil, err
	}
	if s.cluster != nil {
		config.ConnConfig.DialFunc = reviving(config.ConnConfig.DialFunc)
	}
	if s.pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, err
	}
	if err = s.pool.Ping(ctx); err != nil && s.cluster == nil {
		err = fmt.Errorf("%w\nCheck the server that --db or SHADERDB_DB names", err)
	}
	return s, err
}

func openCluster(ctx context.Context) (*cluster.Cluster, error) {
	dir, err := home.Dir()
	if err != nil {
		return nil, err
	}
	return cluster.Open(ctx, dir)
}

// reviving starts the private server again if it has died under a dashboard or a worker.
func reviving(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if conn, err := dial(ctx, network, address); err == nil {
			return conn, nil
		}
		c, err := openCluster(ctx)
		if err != nil {
			return nil, err
		}
		defer c.Close()
		return dial(ctx, network, address)
	}
}

// Pool returns the connections, for a queue that shares the database.
func (s *Store) Pool() *pgxpool.Pool { return s.pool }

// Client prepares one of PostgreSQL's client programs, such as psql, to use the database.
// It must finish before the store is closed.
func (s *Store) Client(program string, args ...string) *exec.Cmd {
	config := s.pool.Config().ConnConfig
	args = append([]string{"--dbname", WithoutPassword(config.ConnString())}, args...)
	if s.cluster != nil {
		return s.cluster.Client(program, args...)
	}
	cmd := exec.Command(program, args...)
	if config.Password != "" { // anybody can read a process's arguments
		cmd.Env = append(cmd.Environ(), "PGPASSWORD="+config.Password)
	}
	return cmd
}

// Close disconnects. The private cluster stops once its last user has gone.
func (s *Store) Close() {
	if s.pool != nil {
		s.pool.Close()
	}
	if s.cluster != nil {
		s.cluster.Close()
	}
}

// Lock takes a lock that is known by its name to every user of the database, waiting for it if
// need be. It is let go by unlock, or when this process or its machine dies.
func (s *Store) Lock(ctx context.Context, name string, waiting func()) (unlock func(), err error) {
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = conn.Close(context.WithoutCancel(ctx)) } // the server lets go either way
	var taken bool
	_, err = conn.Exec(ctx, `SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3`)
	if err == nil {
		err = conn.QueryRow(ctx, `SELECT pg_try_advisory_lock(hashtextextended($1, 0))`, name).Scan(&taken)
	}
	if err == nil && !taken {
		waiting()
		_, err = conn.Exec(ctx, `SELECT pg_advisory_lock(hashtextextended($1, 0))`, name)
	}
	if err != nil {
		unlock()
	}
	return unlock, err
}

const versionTable = "shaderdb_migrations"

func (s *Store) migrate(ctx context.Context) error {
	db := stdlib.OpenDBFromPool(s.pool)
	defer db.Close()
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files,
		goose.WithSessionLocker(locker), goose.WithTableName(versionTable))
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
