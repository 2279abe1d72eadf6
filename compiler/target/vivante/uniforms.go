package vivante

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach/vec4"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/abi"
	"github.com/shaderdb/shaderdb/compiler/target/vivante/isa"
)

// A uniformFile lays out the uniform registers to suit the instructions. One instruction can read only
// one of them, so each is made of words that are used together, and a word may be in several. A source
// that does not fit beside the others is copied to a temporary first. Once the file is full,
// uniforms are loaded from memory, and literals are built from two immediates.
type uniformFile struct {
	*code
	rows  []wordSet
	limit int
	full  bool // a word had no place at all
}

// reservedRows are kept for the words that can come from nowhere else.
const reservedRows = 3

// A wordSet is the words of one register.
type wordSet struct {
	words [vec4.Lanes]abi.Word
	count int
}

func (w *wordSet) index(word abi.Word) int { return slices.Index(w.words[:w.count], word) }

// add reports whether there was room for a word.
func (w *wordSet) add(word abi.Word) bool {
	if w.index(word) >= 0 {
		return true
	}
	if w.count == vec4.Lanes {
		return false
	}
	w.words[w.count] = word
	w.count++
	return true
}

func (u *uniformFile) place(c *code, state *abi.State) error {
	*u = uniformFile{code: c, rows: u.rows[:0], limit: abi.MaxUniforms(state.Stage)}
	c.Rewrite(u.legalize)
	if u.full {
		return ir.Unsupportedf("more texture sizes and buffers than the uniform registers hold")
	}
	state.Uniforms = make([][vec4.Lanes]abi.Word, len(u.rows))
	for i := range u.rows {
		state.Uniforms[i] = u.rows[i].words
	}
	return nil
}

// needsPlace reports whether a source is constants that are in no register, and are no immediate.
func (u *uniformFile) needsPlace(s *vec4.Source) bool {
	if !s.Lanes[0].IsConstant() {
		return false
	}
	_, immediate := u.immediate(s)
	return !immediate && u.constants[s.Lanes[0].Number()].file == isa.Temp
}

// with returns a set with a source's words added, and whether they fit.
func (u *uniformFile) with(set wordSet, s *vec4.Source) (wordSet, bool) {
	for _, o := range s.Lanes {
		if o != 0 && !set.add(u.constants[o.Number()].Word) {
			return set, false
		}
	}
	return set, true
}

func (u *uniformFile) legalize(in *vec4.Inst) {
	var set wordSet
	for i := range in.Src {
		if s := &in.Src[i]; u.needsPlace(s) {
			if larger, ok := u.with(set, s); ok {
				set = larger
			} else {
				u.copyToCells(s)
			}
		}
	}
	if set.count == 0 {
		return
	}
	row := u.rowFor(&set, u.limit-reservedRows)
	for i := range in.Src {
		switch s := &in.Src[i]; {
		case !u.needsPlace(s):
		case row >= 0:
			u.point(s, row)
		default:
			u.fetch(s)
		}
	}
}

// rowFor puts some words in the register that lacks fewest of them, and returns it, or -1.
func (u *uniformFile) rowFor(set *wordSet, limit int) int {
	best, fewest := -1, vec4.Lanes+1
	for i := len(u.rows) - 1; i >= 0 && fewest > 0; i-- {
		row, missing := &u.rows[i], 0
		for _, word := range set.words[:set.count] {
			if row.index(word) < 0 {
				if missing++; row.count+missing > vec4.Lanes {
					break
				}
			}
		}
		if row.count+missing <= vec4.Lanes && missing < fewest && (i < limit || missing == 0) {
			best, fewest = i, missing
		}
	}
	if best < 0 {
		if len(u.rows) >= limit {
			return -1
		}
		best, u.rows = len(u.rows), append(u.rows, wordSet{})
	}
	for _, word := range set.words[:set.count] {
		u.rows[best].add(word)
	}
	return best
}

// point makes a source read its words from a register that has them.
func (u *uniformFile) point(s *vec4.Source, row int) {
	for i, o := range s.Lanes {
		if o != 0 {
			word := u.constants[o.Number()].Word
			s.Lanes[i] = u.constant(constant{word, isa.Uniform, uint8(u.rows[row].index(word)), uint16(row)})
		}
	}
}

// copyToCells makes a source read a copy of its constants.
func (u *uniformFile) copyToCells(s *vec4.Source) {
	from := vec4.Source{Lanes: s.Lanes}
	set, _ := u.with(wordSet{}, &from)
	row := u.rowFor(&set, u.limit-reservedRows)
	if row < 0 {
		u.fetch(s)
		return
	}
	u.point(&from, row)
	in := u.Copy(0, 0)
	in.Src[0] = from
	for i := 0; i < vec4.Lanes && from.Lanes[i] != 0; i++ {
		in.Width, in.Dst[i] = uint8(i+1), u.NewCell()
		u.Join(in.Dst[0], in.Dst[i])
		s.Lanes[i] = vec4.Operand(in.Dst[i])
	}
}

// fetch makes a source read cells that get its constants without room in the file.
func (u *uniformFile) fetch(s *vec4.Source) {
	from, start := s.Lanes, len(u.Insts)
	first, count, consecutive := u.constants[from[0].Number()].Word, 0, true
	for ; count < vec4.Lanes && from[count] != 0; count++ {
		next := abi.Word{Kind: abi.UniformWord, Resource: first.Resource, Value: first.Value + uint32(wordBytes*count)}
		consecutive = consecutive && u.constants[from[count].Number()].Word == next
	}
	var loaded [vec4.Lanes]vec4.Cell
	if consecutive {
		loaded = u.loadUniforms(first, count)
	}
	for i := range count {
		switch earlier := slices.Index(from[:i], from[i]); {
		case consecutive:
			s.Lanes[i] = vec4.Operand(loaded[i])
		case earlier >= 0:
			s.Lanes[i] = s.Lanes[earlier]
		default:
			s.Lanes[i] = u.fetchWord(from[i]).Operand
			u.Join(vec4.Cell(s.Lanes[0]), vec4.Cell(s.Lanes[i]))
		}
	}
	for i := range u.Insts[start:] {
		u.useReserve(&u.Insts[start+i])
	}
}

func (u *uniformFile) loadUniforms(first abi.Word, n int) [vec4.Lanes]vec4.Cell {
	return u.loadWords(abi.Word{Kind: abi.BufferAddress, Resource: first.Resource}, u.literal(first.Value), n)
}

func (u *uniformFile) fetchWord(o vec4.Operand) operand {
	const low = 1<<12 - 1 // what a float immediate lacks
	switch word := u.constants[o.Number()].Word; word.Kind {
	case abi.Literal:
		return u.like(ir.OpOr, u.literal(word.Value&^low), u.literal(word.Value&low))
	case abi.UniformWord:
		return isel.InCell(u.loadUniforms(word, 1)[0])
	}
	return u.emit(operation{op: isa.Mov}, operand{Operand: o})
}

// useReserve places the constants of an instruction that fetches others.
func (u *uniformFile) useReserve(in *vec4.Inst) {
	var set wordSet
	for i := range in.Src {
		if u.needsPlace(&in.Src[i]) {
			set, _ = u.with(set, &in.Src[i])
		}
	}
	if set.count == 0 {
		return
	}
	row := u.rowFor(&set, u.limit)
	u.full = u.full || row < 0
	for i := range in.Src {
		if !u.full && u.needsPlace(&in.Src[i]) {
			u.point(&in.Src[i], row)
		}
	}
}
