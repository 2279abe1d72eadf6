package mali400

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/target/mali400/abi"
)

// A row is the four words that an instruction can load. Since the driver fills the uniforms from a
// list, a row may be any four, so each instruction gets just those that its units want.
type row [4]abi.Word

// add returns the lane of a word, which it puts in the first free one if need be, or -1.
func (r *row) add(w abi.Word) int {
	for lane, held := range r {
		if held == w || held.Kind == abi.Unused {
			r[lane] = w
			return lane
		}
	}
	return -1
}

// A uniformFile holds a shader's rows: first the tables that it indexes, then what its instructions load.
type uniformFile struct{ rows [][4]abi.Word }

// reserve adds rows of temporaries.
func (u *uniformFile) reserve(n int) {
	w := abi.Word{Kind: abi.Temporary}
	for range n {
		u.rows = append(u.rows, row{w, w, w, w})
	}
}

// place finds a row that has some words, or room for them, and returns it with the lane of each.
func (u *uniformFile) place(words *row) (index int, lanes [4]int) {
	const searched = 304
	index = len(u.rows)
	for i := len(u.rows) - 1; i >= max(0, len(u.rows)-searched); i-- {
		r := &u.rows[i]
		if r[0] != words[0] && r[1] != words[0] && r[2] != words[0] && r[3] != words[0] && (r[3].Kind != abi.Unused || index < len(u.rows)) {
			continue
		}
		trial := row(*r)
		if slices.ContainsFunc(words[:], func(w abi.Word) bool { return w.Kind != abi.Unused && trial.add(w) < 0 }) {
			continue
		}
		if index = i; trial == *r {
			break
		}
	}
	if index == len(u.rows) {
		u.rows = append(u.rows, row{})
	}
	for i, w := range words {
		if w.Kind != abi.Unused {
			lanes[i] = (*row)(&u.rows[index]).add(w)
		}
	}
	return index, lanes
}
