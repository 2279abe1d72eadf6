package reports

import "math"

// A pile is a list that grows by pages, so that millions of items are never copied and never move.
type pile[T any] struct {
	pages []*[pageItems]T
	n     int
}

const pageItems = 256

func (p *pile[T]) add(item T) {
	if p.n%pageItems == 0 {
		p.pages = append(p.pages, new([pageItems]T))
	}
	*p.at(uint(p.n)) = item
	p.n++
}

func (p *pile[T]) at(i uint) *T { return &p.pages[i/pageItems][i%pageItems] }

// A ledger notes the shaders that changed, while a target is being compared.
type ledger struct {
	shaders pile[ChangedShader]
	kinds   map[Kind]*Kind
}

// An entry is a [ShaderChange] without its pointer, which the collector would follow again and again.
type entry struct {
	shader uint32 // in the ledger
	rank   uint32
	Change
}

// note returns the number of a new shader.
func (l *ledger) note(program string, kind Kind) uint32 {
	shared := l.kinds[kind]
	if shared == nil {
		shared = new(kind)
		l.kinds[kind] = shared
	}
	l.shaders.add(ChangedShader{program, shared})
	return uint32(l.shaders.n - 1)
}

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

// sorted returns changes by rank, with equals in their order. It is a radix sort of plain words:
// a rank in the upper half, and an index in the lower.
func (l *ledger) sorted(entries *pile[entry]) []ShaderChange {
	if entries.n == 0 {
		return nil
	}
	order, spare := make([]uint64, entries.n), make([]uint64, entries.n)
	for i := range order {
		order[i] = uint64(entries.at(uint(i)).rank)<<32 | uint64(i)
	}
	const digitBits = 11
	for shift := 32; shift < 64; shift += digitBits {
		var next [1 << digitBits]uint32
		for _, word := range order {
			next[word>>shift%(1<<digitBits)]++
		}
		var start uint32
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		for _, word := range order {
			digit := word >> shift % (1 << digitBits)
			spare[next[digit]] = word
			next[digit]++
		}
		order, spare = spare, order
	}
	changes := make([]ShaderChange, len(order))
	for i, word := range order {
		e := entries.at(uint(uint32(word)))
		changes[i] = ShaderChange{l.shaders.at(uint(e.shader)), e.Change}
	}
	return changes
}
