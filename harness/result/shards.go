package result

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// MostShards bounds the number of parts that a run may be cut into.
const MostShards = 10_000

// ParseShard reads a shard written "i/n", counted from 1.
func ParseShard(shard string) (i, n int, err error) {
	if _, err := fmt.Sscanf(shard+"\n", "%d/%d\n", &i, &n); err != nil || i < 1 || i > n || n > MostShards {
		return 0, 0, fmt.Errorf("the shard %q is not of the form I/N, with I from 1 to N and N up to %d", shard, MostShards)
	}
	return i, n, nil
}

// shardTraits lists what the shards of one run have in common, each with its name.
func (r *Run) shardTraits() [][2]string {
	_, count, _ := strings.Cut(r.Corpus.Shard, "/")
	var targets []string
	for _, t := range r.Targets {
		targets = append(targets, t.Name, t.Hardware, t.Driver)
	}
	return [][2]string{
		{"number of shards", count}, {"corpus", r.Corpus.Whole.String()}, {"build", r.Build.String()}, {"commit", r.Commit},
		{"options", r.Options.String()}, {"targets", fmt.Sprintf("%q", targets)}, {"label", r.Label},
	}
}

// ShardSet returns a name that is the same for all the shards that can be merged with r.
func (r *Run) ShardSet() string {
	return Hash(xxhash.Sum64String(fmt.Sprintf("%q", r.shardTraits()))).String()
}

// Merge joins all the shards of a run, in any order. One that comes twice counts once. It uses the shards up.
func Merge(shards []*Run) (*Run, error) {
	var ordered []*Run
	for _, s := range shards {
		i, n, err := ParseShard(s.Corpus.Shard)
		if err != nil || !s.Complete {
			return nil, fmt.Errorf("%s is not a complete shard; `shaderdb run --shard I/N` makes one", s.Title())
		}
		for t, trait := range shards[0].shardTraits() {
			if s.shardTraits()[t] != trait {
				return nil, fmt.Errorf("the shards %s and %s differ in their %s; make them all with one build and one command", shards[0].Corpus.Shard, s.Corpus.Shard, trait[0])
			}
		}
		ordered = append(ordered, make([]*Run, n-len(ordered))...)
		ordered[i-1] = s
	}
	if i := slices.Index(ordered, nil); i >= 0 {
		return nil, fmt.Errorf("%w: %d/%d", ErrMissingShard, i+1, len(ordered))
	}

	run := &Run{Info: ordered[0].Info, Targets: slices.Clone(ordered[0].Targets)}
	var machines []string
	for _, s := range ordered {
		for _, o := range s.Outcomes() {
			run.Target(o.Target).Adopt(s.Target(o.Target).Metrics, o.Shaders)
		}
		run.Programs, machines = append(run.Programs, s.Programs...), append(machines, s.Machine)
		if s.Started.Before(run.Started) {
			run.Started = s.Started
		}
	}
	slices.Sort(machines)
	slices.SortFunc(run.Programs, func(a, b Program) int { return cmp.Compare(a.Name, b.Name) })
	run.ID, run.Machine = 0, strings.Join(slices.Compact(machines), ", ")
	run.Corpus = Corpus{Digest: run.Corpus.Whole, Paths: run.Corpus.Paths, Root: run.Corpus.Root}
	if Digest(run.Programs) != run.Corpus.Digest {
		return nil, errors.New("the shards do not add up to their corpus, which must have changed while they ran; run them again")
	}
	return run, nil
}

// ErrMissingShard says that not all the shards of a run are there.
var ErrMissingShard = errors.New("a shard is missing")
