package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/gofrs/flock"

	"github.com/shaderdb/shaderdb/harness/home"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/store"
)

// A Receipt says what became of a run that was saved.
type Receipt struct {
	Run int // zero for a shard that waits for others
	// Shards is the set that it joined, if it is a shard.
	Shards *store.ShardSet
}

func (r Receipt) String() string {
	switch {
	case r.Shards == nil:
		return fmt.Sprintf("stored as run %d", r.Run)
	case r.Run == 0:
		return "stored as a shard, " + r.Shards.Waiting()
	}
	return fmt.Sprintf("the last shard has come: stored as run %d", r.Run)
}

// Put stores a run and sets its ID, or adds a shard to its set.
func (a *Archive) Put(ctx context.Context, run *result.Run) (Receipt, error) {
	s, err := a.Store(ctx)
	if err != nil {
		return Receipt{}, err
	}
	if run.Corpus.Shard == "" {
		err := s.Save(ctx, run)
		return Receipt{Run: run.ID}, err
	}
	set, err := s.SaveShard(ctx, "", run)
	return Receipt{set.Run, &set}, err
}

// Save is like [Archive.Put], for a run that is nowhere else. It is also written to a file,
// which is deleted once the database has it. So whichever of the two processes is killed
// meanwhile, the run is not lost: the next one to be saved in that database takes it along.
func (a *Archive) Save(ctx context.Context, run *result.Run) (Receipt, error) {
	dir, fileErr := a.unsaved()
	path := filepath.Join(dir, fmt.Sprintf("%s-%d.run", run.Started.Format("20060102-150405.000000"), os.Getpid()))
	var writing sync.WaitGroup
	if fileErr == nil {
		saving := flock.New(dir + ".lock")
		defer saving.Close()
		if alone, _ := saving.TryLock(); alone { // so no file there is still on its way
			a.recover(ctx, dir)
			_ = saving.Unlock()
		}
		_ = saving.RLock() // without it, another process may store the run too, which adds nothing
		writing.Go(func() { fileErr = run.WriteFile(path) })
	}
	receipt, err := a.Put(ctx, run)
	writing.Wait()
	switch {
	case err == nil:
		_ = os.Remove(path) // if it stays, storing it again adds nothing
		return receipt, nil
	case fileErr != nil:
		return receipt, fmt.Errorf("the run was not stored: %w", errors.Join(err, fileErr))
	}
	return receipt, fmt.Errorf("the run was not stored: %w\nIt is kept in %s, and will be stored with the next run, or by `shaderdb import`", err, path)
}

// unsaved returns the folder for runs on their way to this database, and no other.
func (a *Archive) unsaved() (string, error) {
	if a.URL == "" {
		return home.Dir("unsaved", "private")
	}
	return home.Dir("unsaved", result.Hash(xxhash.Sum64String(store.WithoutPassword(a.URL))).String())
}

// recover stores the runs that were left in a folder. Any that cannot be stays for the next time.
func (a *Archive) recover(ctx context.Context, dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		run, err := result.ReadFile(path)
		if err != nil {
			continue
		}
		if receipt, err := a.Put(ctx, run); err == nil && os.Remove(path) == nil {
			a.Console.Printf("%s was left unsaved, and is now %s", path, receipt)
		}
	}
}
