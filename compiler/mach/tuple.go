package mach

// Gather returns neighbouring cells for some values, and a bit for each that the caller must still
// write. A part is the cell that holds a value, or none.
//
// If the parts are a run of one tuple already, that is the answer. Otherwise every tuple that lies
// whole and in order among them is merged into the new one, so that its values are made in place.
func (f *Func) Gather(file File, parts []Ref) (tuple Ref, unwritten uint32) {
	if parts[0] != 0 {
		if first := f.Home(parts[0]).First(); f.holdsRun(parts, first) && first+Cell(len(parts)) <= f.Tuple(first.Ref(1)).End() {
			return first.Ref(len(parts)), 0
		}
	}
	tuple = f.NewTuple(file, len(parts))
	for i := 0; i < len(parts); {
		n := f.mergeRun(parts[i:], tuple.At(i).First())
		if n == 0 {
			n, unwritten = 1, unwritten|1<<i
		}
		i += n
	}
	return tuple, unwritten
}

func (f *Func) holdsRun(parts []Ref, first Cell) bool {
	for i, part := range parts {
		if f.Home(part) != (first + Cell(i)).Ref(1) {
			return false
		}
	}
	return true
}

// mergeRun merges the tuple that the parts start with into the cells from one on, and returns its length or 0.
func (f *Func) mergeRun(parts []Ref, into Cell) int {
	first := f.Home(parts[0]).First()
	info := &f.cells[first]
	size := int(info.size)
	if first == 0 || first >= into-Cell(f.cells[into].offset) || info.input || info.withinLast != 0 ||
		info.offset != 0 || size > len(parts) || !f.holdsRun(parts[:size], first) {
		return 0
	}
	for i := range Cell(size) {
		from, to := &f.cells[first+i], &f.cells[into+i]
		from.home, to.carried, to.notBelow = into+i, from.carried, from.notBelow
	}
	return size
}

// Sweep erases the instructions whose results nothing reads, but for those that have an effect or
// are pinned. It lets selection fold an instruction into its users without knowing them all in
// advance. Read is scratch memory, and is returned for the next call.
func (f *Func) Sweep(read []bool) []bool {
	read = append(read[:0], make([]bool, len(f.cells))...)
	kept := len(f.Insts)
	for i := kept - 1; i >= 0; i-- {
		in := &f.Insts[i]
		needed := in.Dst == 0 || in.Traits&(Writes|Pinned) != 0
		for c := in.Dst.First(); c < in.Dst.End(); c++ {
			needed = needed || read[c]
		}
		if !needed {
			continue
		}
		for _, src := range in.Src {
			for c := src.First(); c < src.End(); c++ {
				read[c] = true
			}
		}
		kept--
		f.Insts[kept] = *in
	}
	f.Insts = f.Insts[:copy(f.Insts, f.Insts[kept:])]
	return read
}
