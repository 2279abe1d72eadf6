package vec4

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/mach"
)

// A Span is the instructions from the first that writes a cell to the last that needs it, whatever path
// is taken. It is coarser than liveness, and is enough for a scheduler that looks at one block at a time.
type Span struct{ First, Last int32 }

// Spans holds the span of each cell. It keeps its memory between functions.
type Spans struct {
	Of []Span // by cell; outputs last until after the last instruction
	// Live counts the spans that reach the point before each instruction, and the end, but for those of closed groups.
	Live []int32

	loops []int32 // the open ones, as indices into ends
	ends  []Span  // of every loop
	until []int32 // by cell: one more than the loop that it must outlast
}

// Compute analyses a function. A cell that is read in a loop and first written before it lasts to the loop's end.
func (s *Spans) Compute(f *Func) {
	s.Of, s.until, s.ends = reuse.Resized(s.Of, len(f.cells)), reuse.Zeroed(s.until, len(f.cells)), s.ends[:0]
	for c := range s.Of {
		s.Of[c] = Span{-1, -1}
	}
	for i := range int32(len(f.Insts)) {
		in := &f.Insts[i]
		for c := range in.Reads() {
			s.Of[c].Last = i
			if n := len(s.loops); n > 0 && s.ends[s.loops[n-1]].First > s.Of[c].First {
				for n > 1 && s.ends[s.loops[n-2]].First > s.Of[c].First {
					n--
				}
				s.until[c] = s.loops[n-1] + 1
			}
		}
		for _, c := range in.Dst[:in.Width] {
			if s.Of[c].Last = i; s.Of[c].First < 0 {
				s.Of[c].First = i
			}
		}
		switch n := len(s.loops); in.Kind {
		case mach.Loop:
			s.loops, s.ends = append(s.loops, int32(len(s.ends))), append(s.ends, Span{First: i})
		case mach.EndLoop:
			s.ends[s.loops[n-1]].Last, s.loops = i, s.loops[:n-1]
		}
	}
	for c, loop := range s.until {
		if loop > 0 {
			s.Of[c].Last = max(s.Of[c].Last, s.ends[loop-1].Last)
		}
	}
	for _, c := range f.Outputs {
		s.Of[c].Last = int32(len(f.Insts)) + 1
	}
	s.Live = reuse.Zeroed(s.Live, len(f.Insts)+3)
	for c, span := range s.Of {
		if c != 0 && span.First >= 0 && !f.groupOf(Cell(c)).closed {
			s.Live[span.First+1]++
			s.Live[span.Last+1]--
		}
	}
	for i := range len(s.Live) - 1 {
		s.Live[i+1] += s.Live[i]
	}
}
