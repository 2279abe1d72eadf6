package isa

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// A Program is decoded code: a step for each control-flow instruction, indexed by address.
type Program []Step

// A Step is a control-flow instruction with its clause. An ALU clause has all four of its locks.
type Step struct {
	CF
	Groups  []Group
	Fetches []Fetch
}

// A Group is the instructions that issue together.
type Group struct {
	Slots    [NumSlots]ALU
	Used     uint8 // a bit for each slot
	Literals []uint32
}

// Each yields the instructions with their slots.
func (g *Group) Each(yield func(slot int, in *ALU) bool) {
	for slot := range g.Slots {
		if g.Has(slot) && !yield(slot, &g.Slots[slot]) {
			return
		}
	}
}

// Has reports whether a slot is used.
func (g *Group) Has(slot int) bool { return g.Used>>slot&1 != 0 }

// Operands returns the sources that the instruction reads.
func (in *ALU) Operands() []Source { return in.Src[:in.Op.Sources()] }

var errTruncated = errors.New("the code ends too soon")

// Decode takes apart a shader's code. On an error it also returns the steps before.
func Decode(code []byte) (Program, error) {
	words := make([]uint32, len(code)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(code[4*i:])
	}
	var p Program
	for len(p) == 0 || !p[len(p)-1].End {
		step, err := decodeStep(words, len(p))
		if err != nil {
			return p, fmt.Errorf("at %d: %w", 2*len(p), err)
		}
		if n := len(p) - 1; n >= 0 && p[n].Op == ALUExtended {
			extra := &p[n].Locks
			step.Locks[0].Index, step.Locks[1].Index, step.Locks[2], step.Locks[3] = extra[0].Index, extra[1].Index, extra[2], extra[3]
		}
		p = append(p, step)
	}
	return p, nil
}

func decodeStep(words []uint32, address int) (step Step, err error) {
	if 2*address+2 > len(words) {
		return step, errTruncated
	}
	if step.CF, err = DecodeCF(words[2*address:]); err != nil || !step.Op.IsALU() && !step.Op.IsFetch() {
		return step, err
	}
	first, size := 2*int(step.Address), 2*(int(step.Count)+1)
	if step.Op.IsFetch() {
		size *= 2
	}
	if first+size > len(words) {
		return step, errTruncated
	}
	for clause := words[first : first+size]; len(clause) > 0 && err == nil; {
		if step.Op.IsALU() {
			step.Groups = append(step.Groups, Group{})
			clause, err = step.Groups[len(step.Groups)-1].decode(clause)
			continue
		}
		var in Fetch
		in, err = DecodeFetch(clause)
		step.Fetches, clause = append(step.Fetches, in), clause[4:]
	}
	return step, err
}

// decode reads a group, and returns the words after it. No field names a slot: an instruction takes
// that of its channel, or t if that one is taken or cannot do it.
func (g *Group) decode(words []uint32) ([]uint32, error) {
	literals := 0
	for last := false; !last; words = words[2:] {
		if len(words) == 0 {
			return nil, errTruncated
		}
		in, err := DecodeALU(words)
		if err != nil {
			return nil, err
		}
		slot := int(in.Chan)
		if g.Has(slot) || in.Op.Slots() == 1<<Trans {
			slot = Trans
		}
		if g.Used>>slot != 0 || in.Op.Slots()>>slot&1 == 0 {
			return nil, fmt.Errorf("%v has no slot", &in)
		}
		g.Slots[slot], g.Used, last = in, g.Used|1<<slot, in.Last
		for _, src := range in.Operands() {
			if src.Sel == SelLiteral {
				literals = max(literals, int(src.Chan|1)+1)
			}
		}
	}
	if literals > len(words) {
		return nil, errTruncated
	}
	g.Literals = words[:literals]
	return words[literals:], nil
}
