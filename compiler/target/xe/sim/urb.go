package sim

import (
	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
)

// A urb is the entries of the unified return buffer that a group of threads can reach.
type urb struct {
	cells   []cell
	entries []struct{ start, end int }
}

type cell struct {
	value   uint32
	written bool
}

// firstHandle keeps small numbers from passing for handles.
const firstHandle = 0x700

func (u *urb) reset() { u.cells, u.entries = u.cells[:0], u.entries[:0] }

// allocate returns the handle of an unwritten entry. Entries come in multiples of four slots.
func (u *urb) allocate(slots int) uint32 {
	start := len(u.cells)
	u.cells = append(u.cells, make([]cell, 4*max((slots+3)&^3, 4))...)
	u.entries = append(u.entries, struct{ start, end int }{start, len(u.cells)})
	return firstHandle + uint32(len(u.entries)-1)
}

// entry returns the dwords of an entry, or nil. They move when another is allocated.
func (u *urb) entry(handle uint32) []cell {
	if i := handle - firstHandle; i < uint32(len(u.entries)) {
		return u.cells[u.entries[i].start:u.entries[i].end]
	}
	return nil
}

// pack lays slots out in an entry.
func pack(entry []cell, layout []placement, slots *gpu.Slots) {
	for _, p := range layout {
		entry[p.dword] = cell{slots[p.slot][p.component], true}
	}
}

// unpack is the inverse of pack. What is unwritten reads as zero.
func unpack(entry []cell, layout []placement, slots *gpu.Slots) {
	for _, p := range layout {
		slots[p.slot][p.component] = entry[p.dword].value
	}
}

// accessURB serves reads and writes. A shader's own index may take a channel outside its entry,
// where this reads zero and writes nothing.
func (r *request) accessURB() {
	var entries [8][]cell
	handles := r.vector()
	offsets := make([]uint32, 8)
	if r.PerSlot {
		offsets = r.vector()
	}
	for c := range r.enabled.all() {
		entry := r.urb.entry(handles[c])
		if entry == nil && r.accesses == nil {
			r.Failf("channel %d has %#x for a handle", c, handles[c])
		}
		entries[c] = entry[min(uint64(len(entry)), 4*uint64(uint32(r.Offset)+offsets[c])):]
	}

	if r.Kind == abi.URBWrite {
		r.writeURB(&entries)
		return
	}
	for dword := range min(r.step.lengths.Dst, 8) {
		for c := range r.enabled.all() {
			if r.result[c] = 0; dword < len(entries[c]) {
				r.result[c] = entries[c][dword].value
			}
		}
		r.respond(&r.result)
	}
}

func (r *request) writeURB(entries *[8][]cell) {
	var masks []uint32
	if r.Masked {
		masks = r.vector()
	}
	dwords := r.left()
	if dwords > 8 {
		r.Failf("a write has at most 8 dwords")
	}
	if !r.Masked {
		dwords = (dwords + 3) &^ 3
	}
	for dword := range dwords {
		v, unwritten := []uint32(nil), ^mask(0)
		if r.left() > 0 {
			v, unwritten = r.take(1)
		}
		for c := range r.enabled.all() {
			switch {
			case r.Masked && masks[c]>>(16+dword)&1 == 0:
			case dword >= len(entries[c]):
				if !r.PerSlot {
					r.Failf("writes past the end of the entry")
				}
			case unwritten.has(c):
				entries[c][dword] = cell{}
			default:
				entries[c][dword] = cell{v[c], true}
			}
		}
	}
}
