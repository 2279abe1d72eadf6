package r600

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/mach"
)

// A span is the points from first up to, but not including, end.
type span struct{ first, end int32 }

// maxSpans bounds the holes in the life of a web, and so the cost of joining it to another.
const maxSpans = 64

// coalesce joins the webs on either side of each copy into a region's value, if they are never live
// at once. It must come before the scheduler, since a move takes a slot and holds up its readers.
// The copies stay, and are left out of the groups.
func (t *ties) coalesce(live *mach.Liveness) {
	t.lives = t.lives[:0]
	// The last go first, so that what a loop repeats is served before what leads into it.
	for _, in := range slices.Backward(t.Insts) {
		if in.Kind != mach.Copy || in.Traits&mach.Pinned == 0 {
			continue
		}
		a, b := t.findWeb(in.Dst.First()), t.findWeb(in.Src[0].First())
		if t.quadOf(b).register != 0 {
			a, b = b, a
		}
		to, from := &t.cells[a], &t.cells[b]
		if a == b || t.quadOf(b).register != 0 || to.channel != 0 && from.channel&^to.channel != 0 || !t.joinLives(live, a, b) {
			continue
		}
		from.web, to.rewritten = a, true
		t.fix(a, to.channel|from.channel)
	}
	for cell := range mach.Cell(len(t.cells)) {
		if web := t.findWeb(cell); web != cell {
			t.cells[cell].web = web
			t.cells[cell].nextInWeb, t.cells[web].nextInWeb = t.cells[web].nextInWeb, cell
		}
	}
}

func (t *ties) findWeb(c mach.Cell) mach.Cell {
	for t.cells[c].web != c {
		t.cells[c].web = t.cells[t.cells[c].web].web
		c = t.cells[c].web
	}
	return c
}

// lifeOf returns the spans of a web in order.
func (t *ties) lifeOf(live *mach.Liveness, web mach.Cell) []span {
	life := &t.cells[web].life
	if life.end == 0 {
		life.first = int32(len(t.lives))
		for first, end := range live.Ranges(web) {
			t.lives = append(t.lives, span{first, end})
		}
		life.end = int32(len(t.lives))
	}
	return t.lives[life.first:life.end]
}

// joinLives adds one web's life to another's, unless they overlap.
func (t *ties) joinLives(live *mach.Liveness, to, from mach.Cell) bool {
	a, b := t.lifeOf(live, to), t.lifeOf(live, from)
	if len(a)+len(b) > maxSpans {
		return false
	}
	start := len(t.lives)
	for len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && b[0].first < a[0].first {
			a, b = b, a
		}
		switch last := len(t.lives) - 1; {
		case last < start || t.lives[last].end < a[0].first:
			t.lives = append(t.lives, a[0])
		case t.lives[last].end == a[0].first:
			t.lives[last].end = a[0].end
		default:
			t.lives = t.lives[:start]
			return false
		}
		a = a[1:]
	}
	t.cells[to].life.first, t.cells[to].life.end = int32(start), int32(len(t.lives))
	return true
}
