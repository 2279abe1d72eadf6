package ir

import (
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
)

// A valueTable finds the pure instructions built so far, by open addressing. Nothing is
// removed when an arm or a body ends: an entry whose scope has closed is replaced when it
// is next looked for.
type valueTable struct {
	entries []tableEntry
	used    int
}

type tableEntry struct {
	hash  uint32
	value Value
	scope scopeID
}

func (t *valueTable) reset(sizeHint int) {
	t.entries, t.used = reuse.Zeroed(t.entries, 1<<bits.Len(uint(max(sizeHint, 100)*2))), 0
}

// add fills an entry, which is free or out of scope.
func (t *valueTable) add(at *tableEntry, e tableEntry) {
	if at.value == None {
		t.used++
	}
	if *at = e; 2*t.used > len(t.entries) {
		t.grow()
	}
}

func (t *valueTable) grow() {
	// The old entries are parked behind the new table, so that one buffer serves.
	size := 2 * len(t.entries)
	buffer := slices.Grow(t.entries, size)[:size+size/2]
	old := buffer[size:]
	copy(old, buffer)
	t.entries = buffer[:size]
	clear(t.entries)
	for _, e := range old {
		if e.value == None {
			continue
		}
		i := int(e.hash)
		for t.entries[i&(size-1)].value != None {
			i++
		}
		t.entries[i&(size-1)] = e
	}
}

func mix(h, x uint64) uint64 {
	high, low := bits.Mul64(h^x, 0x9e3779b97f4a7c15)
	return high ^ low
}

func (in *Inst) hashHead() uint64 { return mix(uint64(in.Op)<<48|uint64(in.Type)<<32, uint64(in.Imm)) }

// number returns a visible instruction equal to in, which it appends if there is none.
func (b *Builder) number(in *Inst) Value { return b.numberIn(b.scope, in) }

func (b *Builder) floating(op Op, t Type, imm Imm) Value {
	return b.numberIn(functionScope, &Inst{Op: op, Type: t, Imm: imm})
}

func (b *Builder) numberIn(scope scopeID, in *Inst) Value {
	a := &in.args
	hash := uint32(mix(mix(in.hashHead(), uint64(a[0])<<32|uint64(a[1])), uint64(a[2])<<32|uint64(a[3])))
	entries := b.numbering.entries
	for i := int(hash); ; i++ {
		e := &entries[i&(len(entries)-1)]
		if e.value == None {
			return b.enter(e, hash, scope, in)
		}
		if e.hash != hash {
			continue
		}
		if old := &b.Func.insts[e.value]; old.sameHead(in) && old.args == in.args {
			return b.reuse(e, scope, in)
		}
	}
}

// numberLong is number for an instruction whose arguments end the overflow table.
func (b *Builder) numberLong(in *Inst) Value {
	f := b.Func
	args := f.overflow[in.args[0]:]
	h := in.hashHead()
	for _, arg := range args {
		h = mix(h, uint64(arg))
	}
	entries := b.numbering.entries
	for i := int(uint32(h)); ; i++ {
		e := &entries[i&(len(entries)-1)]
		if e.value == None {
			return b.enter(e, uint32(h), b.scope, in)
		}
		if e.hash == uint32(h) && f.insts[e.value].sameHead(in) && slices.Equal(f.Args(e.value), args) {
			return b.reuse(e, b.scope, in)
		}
	}
}

func (in *Inst) sameHead(other *Inst) bool {
	return in.Op == other.Op && in.Type == other.Type && in.Imm == other.Imm && in.nargs == other.nargs
}

func (b *Builder) enter(e *tableEntry, hash uint32, scope scopeID, in *Inst) Value {
	v := b.push(*in)
	b.numbering.add(e, tableEntry{hash, v, scope})
	return v
}

// reuse makes an equal instruction serve for in too, under the stricter flags of the two.
func (b *Builder) reuse(e *tableEntry, scope scopeID, in *Inst) Value {
	if b.closed[e.scope] {
		return b.enter(e, e.hash, scope, in)
	}
	old := &b.Func.insts[e.value]
	old.Flags = (old.Flags|in.Flags)&^Relaxed | old.Flags&in.Flags&Relaxed
	return e.value
}
