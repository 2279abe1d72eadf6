package xe

import "github.com/shaderdb/shaderdb/compiler/target/xe/isa"

// A brancher fills in the targets of branches as they are appended. A JIP is the next place
// where channels may be waiting: the next else, endif or while of the construct around it.
type brancher struct {
	open    []openBranch
	awaited []int32 // branches that lack a JIP, those of the innermost construct last
	exits   []int32 // breaks and conts that lack a UIP, likewise
	halts   []int32
}

type openBranch struct {
	start, otherwise int32 // the if and the else, or the first instruction of a loop
	awaited, exits   int   // where its parts of those lists start
}

func (b *brancher) reset() { *b = brancher{b.open[:0], b.awaited[:0], b.exits[:0], b.halts[:0]} }

func (b *brancher) beginLoop(first int) { b.begin(int32(first)) }

func (b *brancher) begin(start int32) {
	b.open = append(b.open, openBranch{start: start, awaited: len(b.awaited), exits: len(b.exits)})
}

// link accounts for the branch that ends some code.
func (b *brancher) link(code []isa.Inst) {
	here := int32(len(code) - 1)
	in := &code[here]
	switch in.Op {
	case isa.OpIf:
		b.begin(here)
	case isa.OpElse:
		b.arrive(code, here).otherwise = here
	case isa.OpEndif:
		c := b.arrive(code, here)
		code[c.start].JIP, code[c.start].UIP = here, here
		if c.otherwise != 0 {
			code[c.start].JIP, code[c.otherwise].JIP, code[c.otherwise].UIP = c.otherwise+1, here, here
		}
		b.open = b.open[:len(b.open)-1]
		b.await(code, here)
	case isa.OpWhile:
		c := b.arrive(code, here)
		for _, exit := range b.exits[c.exits:] {
			code[exit].UIP = here
		}
		in.JIP, b.exits, b.open = c.start, b.exits[:c.exits], b.open[:len(b.open)-1]
	case isa.OpBreak, isa.OpCont:
		b.exits = append(b.exits, here)
		b.await(code, here)
	case isa.OpHalt:
		b.halts = append(b.halts, here)
		if len(b.open) > 0 {
			b.await(code, here)
		}
		if in.Pred == isa.PredNone { // the last, after which every halted channel goes on
			for _, halt := range b.halts {
				if code[halt].UIP = here + 1; code[halt].JIP == 0 {
					code[halt].JIP = here + 1
				}
			}
		}
	}
}

func (b *brancher) await(code []isa.Inst, branch int32) {
	if len(b.open) == 0 {
		code[branch].JIP = branch + 1
	} else {
		b.awaited = append(b.awaited, branch)
	}
}

// arrive gives a marker of the innermost construct to the branches that await one.
func (b *brancher) arrive(code []isa.Inst, marker int32) *openBranch {
	c := &b.open[len(b.open)-1]
	for _, branch := range b.awaited[c.awaited:] {
		code[branch].JIP = marker
	}
	b.awaited = b.awaited[:c.awaited]
	return c
}
