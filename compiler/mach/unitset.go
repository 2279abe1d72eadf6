package mach

import "math/bits"

// MaxUnits is the size of the largest register file.
const MaxUnits = 192

// A UnitSet is a set of the units of one file.
type UnitSet struct{ low, middle, high uint64 }

// UnitRange returns the units from first up to, but not including, end.
func UnitRange(first, end Unit) UnitSet { return unitsBelow(end).without(unitsBelow(first)) }

func unitsBelow(end Unit) UnitSet {
	word := func(n Unit) uint64 { return 1<<uint(max(n, 0)) - 1 }
	return UnitSet{word(end), word(end - 64), word(end - 128)}
}

func oneUnit(u Unit) UnitSet { return UnitSet{1 << uint(u), 1 << uint(u-64), 1 << uint(u-128)} }

// Union returns the units that are in either set.
func (s UnitSet) Union(t UnitSet) UnitSet {
	return UnitSet{s.low | t.low, s.middle | t.middle, s.high | t.high}
}

// Count returns the number of units in the set.
func (s UnitSet) Count() int {
	return bits.OnesCount64(s.low) + bits.OnesCount64(s.middle) + bits.OnesCount64(s.high)
}

func (s UnitSet) intersect(t UnitSet) UnitSet {
	return UnitSet{s.low & t.low, s.middle & t.middle, s.high & t.high}
}

func (s UnitSet) without(t UnitSet) UnitSet {
	return UnitSet{s.low &^ t.low, s.middle &^ t.middle, s.high &^ t.high}
}

func (s UnitSet) empty() bool     { return s.low|s.middle|s.high == 0 }
func (s UnitSet) has(u Unit) bool { return !s.intersect(oneUnit(u)).empty() }

// shiftDown subtracts n, which is less than 128, from every unit.
func (s UnitSet) shiftDown(n uint) UnitSet {
	if n >= 64 {
		s = UnitSet{s.middle, s.high, 0}
	}
	n &= 63
	return UnitSet{s.low>>n | s.middle<<1<<(63-n), s.middle>>n | s.high<<1<<(63-n), s.high >> n}
}

func (s UnitSet) lowest() Unit {
	switch {
	case s.low != 0:
		return Unit(bits.TrailingZeros64(s.low))
	case s.middle != 0:
		return Unit(64 + bits.TrailingZeros64(s.middle))
	}
	return Unit(128 + bits.TrailingZeros64(s.high))
}

func (s UnitSet) highest() Unit {
	switch {
	case s.high != 0:
		return Unit(127 + bits.Len64(s.high))
	case s.middle != 0:
		return Unit(63 + bits.Len64(s.middle))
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
