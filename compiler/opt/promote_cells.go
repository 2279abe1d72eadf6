package opt

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A cell is a scalar or a vector within a promoted variable. Cells are counted as slots are,
// since a data type knows those offsets already.
type cell uint32

const (

	// maxCarriedLanes leaves a region room for the values that it carried before.
	maxCarriedLanes = ir.MaxArgs / 4
)

// cellLayout is what the promoter learns before it copies: which variables it can promote,
// where each pointer leads, and which cells each region must carry.
type cellLayout struct {
	vars    []varUse
	outputs []ir.VarID // the promoted ones
	places  []place    // by pointer
	cells   []cellInfo

	carried []cell // the sets of all the regions
	sets    []span // by marker: its part of carried
	widest  int    // the most lanes that a region carries

	stored []cell // in the open regions
	marks  []int
	scopes []ir.Value // where each open arm or body ends
}

// A span is a part of some slice.
type span struct{ first, end int32 }

type varUse struct {
	promoted, dynamic bool
	first             cell
	// The variable is not read after lastRead. If its first access overwrites all of it,
	// that is born, and home is the end of the arm or body around it.
	born, home, lastAccess, lastRead ir.Value
}

type cellInfo struct {
	t      ir.Type
	id     ir.VarID
	seenBy ir.Value // the last region that listed it
}

// A place is where a pointer leads.
type place struct {
	t       *ir.DataType
	id      ir.VarID
	slot    uint32
	vector  ir.Type // of the cell
	lane    uint8
	isLane  bool
	dynamic bool // an index is no constant
	outside bool // an index is out of bounds
}

func (l *cellLayout) isPromoted(pointer ir.Value) bool { return l.vars[l.places[pointer].id].promoted }

func (l *cellLayout) cellAt(at *place) cell { return l.vars[at.id].first + cell(at.slot) }

func (l *cellLayout) carriedBy(region ir.Value) []cell {
	return l.carried[l.sets[region].first:l.sets[region].end]
}

func isCandidate(s *ir.Shader, v *ir.Variable) bool {
	return v.FitsRegisters() || v.Mode == ir.Output && s.Stage != ir.TessControl && v.Flags&ir.Deferred == 0 && !v.Type.Open
}

func mentionsCandidate(s *ir.Shader, f *ir.Func) bool {
	for v := range f.End() {
		if in := f.Inst(v); in.Op == ir.OpVar && isCandidate(s, &s.Vars[in.Imm]) {
			return true
		}
	}
	return false
}

// analyse reports whether there is anything to promote.
func (l *cellLayout) analyse(s *ir.Shader, f *ir.Func) bool {
	l.vars, l.places = reuse.Zeroed(l.vars, len(s.Vars)), reuse.Zeroed(l.places, int(f.End()))
	l.findAccesses(s, f)
	l.outputs = l.outputs[:0]
	cells := 0
	for id := range l.vars {
		use, v := &l.vars[id], &s.Vars[id]
		switch {
		case use.lastAccess == ir.None || use.dynamic || !isCandidate(s, v):
			continue
		case v.Mode == ir.Output:
			use.born, use.lastRead = ir.None, f.End()
			l.outputs = append(l.outputs, ir.VarID(id))
		case use.lastAccess >= use.home:
			use.born = ir.None
		}
		use.promoted, use.first = true, cell(cells)
		cells += int(v.Type.Slots)
	}
	l.cells, l.widest = reuse.Zeroed(l.cells, cells), 0
	if cells > 0 && (f.Has(ir.OpIf) || f.Has(ir.OpLoop)) {
		l.findCarried(f)
	}
	return cells > 0
}

func (l *cellLayout) findAccesses(s *ir.Shader, f *ir.Func) {
	l.scopes = append(l.scopes[:0], f.End())
	var loopEnd ir.Value // of the outermost loop so far
	for v := range f.End() {
		switch in := f.Inst(v); in.Op {
		case ir.OpVar:
			t := s.Vars[in.Imm].Type
			l.places[v] = place{t: t, id: ir.VarID(in.Imm), vector: t.Value}
		case ir.OpMember, ir.OpIndex:
			l.places[v] = l.step(f, in)
		case ir.OpLoad, ir.OpStore:
			at := &l.places[in.Arg(0)]
			use := &l.vars[at.id]
			if in.Op == ir.OpLoad {
				use.lastRead = max(v, loopEnd)
			} else if use.lastAccess == ir.None && f.Op(in.Arg(0)) == ir.OpVar && in.Imm == 1<<at.vector.Lanes()-1 {
				use.born, use.home = v, l.scopes[len(l.scopes)-1]
			}
			use.lastAccess, use.dynamic = v, use.dynamic || at.dynamic
		case ir.OpAddress:
			l.vars[l.places[in.Arg(0)].id].dynamic = true
		case ir.OpCopy:
			l.vars[l.places[in.Arg(0)].id].dynamic, l.vars[l.places[in.Arg(1)].id].dynamic = true, true
		case ir.OpIf:
			l.scopes = append(l.scopes, f.If(v).Then().End)
		case ir.OpElse:
			l.scopes[len(l.scopes)-1] = f.RegionOf(v).EndMarker()
		case ir.OpLoop:
			l.scopes = append(l.scopes, f.Region(v).EndMarker())
			loopEnd = max(loopEnd, f.Region(v).EndMarker())
		case ir.OpEndIf, ir.OpEndLoop:
			l.scopes = l.scopes[:len(l.scopes)-1]
		}
	}
}

// step returns the place of a member or an index.
func (l *cellLayout) step(f *ir.Func, in *ir.Inst) place {
	at := l.places[in.Arg(0)]
	if in.Op == ir.OpMember {
		field := &at.t.Fields[in.Imm]
		at.t, at.slot, at.vector = field.Type, at.slot+field.Slot, field.Type.Value
		return at
	}
	switch index, known := f.Const(in.Arg(1)); {
	case !known:
		at.dynamic = true
	case index >= uint64(at.t.Len):
		at.outside = true
	case at.t.Kind == ir.Vector:
		at.lane, at.isLane = uint8(index), true
	default:
		at.slot += uint32(index) * at.t.Elem.Slots
		at.vector = at.t.Elem.Value
	}
	at.t = at.t.Elem
	return at
}

// findCarried gives each region the cells that it stores to and that outlive it. A region's set
// stands in for its stores in the region around it, so the work is linear in the sets' sizes.
func (l *cellLayout) findCarried(f *ir.Func) {
	l.sets, l.carried, l.stored = reuse.Zeroed(l.sets, int(f.End())), l.carried[:0], l.stored[:0]
	for v := range f.End() {
		switch in := f.Inst(v); in.Op {
		case ir.OpStore:
			if at := &l.places[in.Arg(0)]; l.vars[at.id].promoted && !at.outside {
				info := &l.cells[l.cellAt(at)]
				info.t, info.id = at.vector, at.id
				l.stored = append(l.stored, l.cellAt(at))
			}
		case ir.OpIf, ir.OpLoop:
			l.marks = append(l.marks, len(l.stored))
		case ir.OpEndIf, ir.OpEndLoop:
			mark := l.marks[len(l.marks)-1]
			start := f.RegionOf(v).Start
			l.listSurvivors(l.stored[mark:], start, v)
			l.marks, l.stored = l.marks[:len(l.marks)-1], append(l.stored[:mark], l.carriedBy(start)...)
		}
	}
}

func (l *cellLayout) listSurvivors(stored []cell, start, end ir.Value) {
	first, lanes := len(l.carried), 0
	for _, at := range stored {
		info := &l.cells[at]
		if use := &l.vars[info.id]; info.seenBy != start && use.lastRead >= end && use.born < start {
			info.seenBy = start
			l.carried = append(l.carried, at)
			lanes += info.t.Lanes()
		}
	}
	l.sets[start], l.widest = span{int32(first), int32(len(l.carried))}, max(l.widest, lanes)
}
