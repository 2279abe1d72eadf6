package structure

// findLoops finds the loops among the members from first on, which are the body of a loop or the
// whole function. It reports whether they nest within the limit.
func (p *Planner) findLoops(first int, header Index, depth int) bool {
	end := len(p.members)
	for _, b := range p.members[first:end] {
		p.blocks[b].number, p.blocks[b].component = 0, none
	}
	p.counter = 0
	for i := first; i < end; i++ {
		if b := p.members[i]; p.blocks[b].number == 0 {
			p.connect(b, header)
		}
	}
	// The members of each cycle now lie together, from end on. Low marks those that an edge enters.
	cycles := len(p.members)
	for _, b := range p.members[end:cycles] {
		p.blocks[b].low = 0
	}
	for _, b := range p.members[first:end] {
		for _, to := range p.targets(b) {
			if to = p.follow(b, to); p.isInside(to, header) && p.blocks[to].component != p.blocks[b].component {
				p.blocks[to].low = 1
			}
		}
	}
	for start := end; start < cycles; {
		stop := start
		for stop < cycles && p.blocks[p.members[stop]].component == p.blocks[p.members[start]].component {
			stop++
		}
		p.members = append(p.members[:cycles], p.members[start:stop]...)
		if depth == MaxLoopDepth || !p.findLoops(cycles, p.makeLoop(cycles, header), depth+1) {
			return false
		}
		start = stop
	}
	return true
}

// isInside reports whether a block is in the body of a loop, and is not its header.
func (p *Planner) isInside(b, header Index) bool {
	return b != Return && b != header && p.blocks[b].loop == header
}

// connect is Tarjan's search for strongly connected components. It appends the members of those that are cycles.
func (p *Planner) connect(b, header Index) {
	own, base, cyclic := &p.blocks[b], len(p.stack), false
	p.counter++
	own.number, own.low, p.stack = p.counter, p.counter, append(p.stack, b)
	for _, to := range p.targets(b) {
		if to = p.follow(b, to); !p.isInside(to, header) {
			continue
		}
		if p.blocks[to].number == 0 {
			p.connect(to, header)
		}
		if p.blocks[to].component == none {
			own.low, cyclic = min(own.low, p.blocks[to].low), true
		}
	}
	if own.low < own.number {
		return
	}
	for _, member := range p.stack[base:] {
		p.blocks[member].component = b
	}
	if cyclic {
		p.members = append(p.members, p.stack[base:]...)
	}
	p.stack = p.stack[:base]
}

// makeLoop gives one header to the members from first on, and returns it.
func (p *Planner) makeLoop(first int, outer Index) (header Index) {
	entries := p.stack[:0]
	for _, b := range p.members[first:] {
		if p.blocks[b].low != 0 {
			entries = append(entries, b)
		}
	}
	if header = entries[0]; len(entries) > 1 {
		header = Index(len(p.blocks))
		p.Add(entries...)
		p.members = append(p.members, header)
		for _, b := range entries {
			p.blocks[b].via = header
		}
	}
	for _, b := range p.members[first:] {
		p.blocks[b].loop = header
	}
	p.blocks[header].outer = outer
	return header
}
