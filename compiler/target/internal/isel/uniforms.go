package isel

import (
	"cmp"
	"slices"
)

// A Range is a part of a buffer, counted in the units that a target can push into registers.
type Range struct {
	Buffer       uint32
	Start, Count int
	loads        int
}

// End returns the unit after the range.
func (r *Range) End() int { return r.Start + r.Count }

// Uniforms chooses the parts of buffers that a shader finds in its registers.
type Uniforms struct{ wanted []Range }

// Reset forgets every load, and keeps the memory.
func (u *Uniforms) Reset() { u.wanted = u.wanted[:0] }

// Want notes a load that reads the units from first to last.
func (u *Uniforms) Want(buffer uint32, first, last int) {
	if n := len(u.wanted) - 1; n >= 0 && u.wanted[n].Buffer == buffer && u.wanted[n].Start <= first && last < u.wanted[n].End() {
		u.wanted[n].loads++
		return
	}
	u.wanted = append(u.wanted, Range{buffer, first, last - first + 1, 1})
}

// Choose returns the most used ranges, within limits on their number and their total length. To save
// a range it joins those that have up to maxGap units between them. It uses up the loads.
func (u *Uniforms) Choose(ranges, units, maxGap int) []Range {
	slices.SortFunc(u.wanted, func(x, y Range) int { return cmp.Or(cmp.Compare(x.Buffer, y.Buffer), x.Start-y.Start) })
	for gap := 0; gap == 0 || len(u.wanted) > ranges && gap <= maxGap; gap++ {
		u.join(gap)
	}
	slices.SortStableFunc(u.wanted, func(x, y Range) int { return y.loads - x.loads })
	chosen := u.wanted[:0]
	for _, r := range u.wanted[:min(len(u.wanted), ranges)] {
		if r.Count = min(r.Count, units); r.Count > 0 {
			chosen, units = append(chosen, r), units-r.Count
		}
	}
	return chosen
}

func (u *Uniforms) join(gap int) {
	joined := u.wanted[:0]
	for _, r := range u.wanted {
		if n := len(joined) - 1; n >= 0 && joined[n].Buffer == r.Buffer && r.Start <= joined[n].End()+gap {
			joined[n].Count, joined[n].loads = max(joined[n].End(), r.End())-joined[n].Start, joined[n].loads+r.loads
		} else {
			joined = append(joined, r)
		}
	}
	u.wanted = joined
}
