package reports

import (
	"cmp"
	"iter"
	"math"
	"runtime"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/shaderdb/shaderdb/harness/result"
)

// A ShaderChange is a metric's change in one shader.
type ShaderChange struct {
	Program string `json:"program"`
	*Kind
	Change
}

// A Kind is what many changed shaders have in common.
type Kind struct {
	result.Key
	Note string `json:"note,omitempty"` // the second run's
}

// Subject names the shader.
func (s ShaderChange) Subject() Subject { return Subject{s.Program, s.Key} }

// ShaderChanges is a sorted list of the changes in one metric. There may be millions, so they
// hold no pointers for the collector to follow, and stay where they were first put.
type ShaderChanges struct {
	names   *ledger
	entries pile[entry]
	order   []uint32
}

type entry struct {
	shaderRef
	Change
}

// Len counts the changes.
func (l ShaderChanges) Len() int { return len(l.order) }

// Slice returns the changes from one index up to another.
func (l ShaderChanges) Slice(from, to int) ShaderChanges {
	l.order = l.order[from:to]
	return l
}

// Reversed returns the changes in the opposite order.
func (l ShaderChanges) Reversed() ShaderChanges {
	l.order = slices.Clone(l.order)
	slices.Reverse(l.order)
	return l
}

// All yields the changes in order.
func (l ShaderChanges) All() iter.Seq[ShaderChange] {
	return func(yield func(ShaderChange) bool) {
		// Entries and names lie all over memory. Fetched in tight loops, their cache misses overlap.
		var entries [64]entry
		var programs [len(entries)]string
		for group := range slices.Chunk(l.order, len(entries)) {
			for i, index := range group {
				entries[i] = *l.entries.at(index)
			}
			for i := range group {
				programs[i] = *l.names.programs.at(entries[i].program)
			}
			var ends byte
			for _, name := range programs[:len(group)] {
				if name != "" {
					ends |= name[0] | name[len(name)-1]
				}
			}
			runtime.KeepAlive(ends)
			for i, e := range entries[:len(group)] {
				if !yield(ShaderChange{programs[i], l.names.kinds.at(e.kind), e.Change}) {
					return
				}
			}
		}
	}
}

// IsZero lets JSON omit an empty list.
func (l ShaderChanges) IsZero() bool { return l.Len() == 0 }

// MarshalJSONTo implements [json.MarshalerTo].
func (l ShaderChanges) MarshalJSONTo(out *jsontext.Encoder) error {
	err := out.WriteToken(jsontext.BeginArray)
	var current ShaderChange // one for all, since it escapes
	for current = range l.All() {
		if err = cmp.Or(err, json.MarshalEncode(out, &current)); err != nil {
			return err
		}
	}
	return cmp.Or(err, out.WriteToken(jsontext.EndArray))
}

// Changes yields the values in [Metric.Shaders], unsorted, which is much faster.
func (m *Metric) Changes() iter.Seq[Change] {
	return func(yield func(Change) bool) {
		for i := range m.Shaders.entries.n {
			if !yield(m.Shaders.entries.at(i).Change) {
				return
			}
		}
	}
}

// HurtShaders returns the first part of [Metric.Shaders], which has the largest change first.
func (m *Metric) HurtShaders() ShaderChanges { return m.Shaders.Slice(0, m.Hurt) }

// HelpedShaders returns the rest, which has the largest change last.
func (m *Metric) HelpedShaders() ShaderChanges { return m.Shaders.Slice(m.Hurt, m.Shaders.Len()) }

// rank maps a change in a metric to a number that is lowest for the most harm.
func (m *Metric) rank(c Change) uint32 {
	size := c.relative()
	if c.Before == 0 || c.After == 0 { // all of which would tie
		size *= 1 + math.Abs(c.Delta())
	}
	rank := math.Float32bits(float32(m.Better.Harm(size)))
	if rank>>31 == 0 {
		rank ^= math.MaxInt32
	}
	return rank
}

// sortShaders orders the changes by rank, with equals in their order. It is a radix sort.
func (m *Metric) sortShaders() {
	const digitBits, digitMask = 11, 1<<11 - 1
	n := m.Shaders.entries.n
	if n == 0 {
		return
	}
	ranks, order, spare := make([]uint32, n), make([]uint32, n), make([]uint32, n)
	for i := range n {
		ranks[i], order[i] = m.rank(m.Shaders.entries.at(i).Change), i
	}
	for shift := 0; shift < 32; shift += digitBits {
		var next [1 << digitBits]uint32
		for _, rank := range ranks {
			next[rank>>shift&digitMask]++
		}
		var start uint32
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		for _, index := range order {
			digit := ranks[index] >> shift & digitMask
			spare[next[digit]] = index
			next[digit]++
		}
		order, spare = spare, order
	}
	m.Shaders.order = order
}

// A ledger numbers the names of a target's changed shaders, for all of its metrics.
type ledger struct {
	programs pile[string]
	kinds    pile[Kind]
	numbers  map[Kind]uint32
}

// A shaderRef is a shader's name, as numbers in a ledger.
type shaderRef struct{ program, kind uint32 }

// note enters a shader. Those of one program must come together.
func (l *ledger) note(program string, kind Kind) shaderRef {
	if l.programs.n == 0 || *l.programs.at(l.programs.n - 1) != program {
		l.programs.add(program)
	}
	return shaderRef{l.programs.n - 1, l.number(kind)}
}

func (l *ledger) number(kind Kind) uint32 {
	const few = 8 // most targets have no more, and comparing is faster than hashing
	for i := range min(l.kinds.n, few) {
		if *l.kinds.at(i) == kind {
			return i
		}
	}
	number, known := l.numbers[kind]
	if !known {
		number, l.numbers[kind] = l.kinds.n, l.kinds.n
		l.kinds.add(kind)
	}
	return number
}

// A pile is a list that grows by pages, so that millions of items are never copied and never move.
type pile[T any] struct {
	pages []*[pageItems]T
	n     uint32
}

const pageItems = 256

func (p *pile[T]) add(item T) {
	if p.n%pageItems == 0 {
		p.pages = append(p.pages, new([pageItems]T))
	}
	*p.at(p.n) = item
	p.n++
}

func (p *pile[T]) at(i uint32) *T { return &p.pages[i/pageItems][i%pageItems] }
