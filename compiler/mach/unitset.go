package mach

import "math/bits"

// MaxUnits is the size of the largest register file.
const MaxUnits = 128

// A UnitSet is a set of the units of one file.
type UnitSet struct{ low, high uint64 }

// UnitRange returns the units from first up to, but not including, end.
func UnitRange(first, end Unit) UnitSet { return unitsBelow(end).without(unitsBelow(first)) }

func unitsBelow(end Unit) UnitSet {
	return UnitSet{^uint64(0), ^uint64(0)}.shiftDown(uint(MaxUnits - max(0, min(end, MaxUnits))))
}

func oneUnit(u Unit) UnitSet { return UnitSet{1 << uint(u), 1 << uint(u-64)} }

// Union returns the units that are in either set.
func (s UnitSet) Union(t UnitSet) UnitSet { return UnitSet{s.low | t.low, s.high | t.high} }

// Count returns the number of units in the set.
func (s UnitSet) Count() int { return bits.OnesCount64(s.low) + bits.OnesCount64(s.high) }

func (s UnitSet) intersect(t UnitSet) UnitSet { return UnitSet{s.low & t.low, s.high & t.high} }
func (s UnitSet) without(t UnitSet) UnitSet   { return UnitSet{s.low &^ t.low, s.high &^ t.high} }
func (s UnitSet) empty() bool                 { return s.low|s.high == 0 }
func (s UnitSet) has(u Unit) bool             { return !s.intersect(oneUnit(u)).empty() }

// shiftDown subtracts n from every unit.
func (s UnitSet) shiftDown(n uint) UnitSet {
	return UnitSet{s.low>>n | s.high<<(64-n) | s.high>>(n-64), s.high >> n}
}

func (s UnitSet) lowest() Unit {
	if s.low != 0 {
		return Unit(bits.TrailingZeros64(s.low))
	}
	return Unit(64 + bits.TrailingZeros64(s.high))
}

func (s UnitSet) highest() Unit {
	if s.high != 0 {
		return Unit(63 + bits.Len64(s.high))
	}
	return Unit(bits.Len64(s.low) - 1)
}

// orElse returns s, or a fallback if s is empty.
func (s UnitSet) orElse(fallback UnitSet) UnitSet {
	if s.empty() {
		return fallback
	}
	return s
}
