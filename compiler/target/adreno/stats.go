package adreno

import (
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/abi"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

// The metrics, in the order of Mesa's statistics line.
const (
	statInstructions = iota
	statNops
	statNonNops
	statMoves
	statConversions
	statDwords
	statLastVarying
	statLastHelper
	statHalfRegs // always 0, since they lie in the full ones
	statFullRegs
	statConsts
	statCategory
	statPrivateStores = iota + 7
	statPrivateLoads
	statSSStall
	statSS
	statSYStall
	statSY
	statWaves
	statLoops
	statPreamble
	statEarlyPreamble // always 0 before the a650
	numStats
)

var metrics = [numStats]target.Metric{
	{Name: "inst"}, neutral("nops"), {Name: "non-nops"}, neutral("mov"), neutral("cov"), {Name: "dwords"},
	{Name: "last-baryf"}, {Name: "last-helper"}, {Name: "half"}, {Name: "full"}, neutral("constlen"),
	neutral("cat0"), neutral("cat1"), neutral("cat2"), neutral("cat3"), neutral("cat4"), neutral("cat5"), neutral("cat6"), neutral("cat7"),
	{Name: "stp"}, {Name: "ldp"}, {Name: "sstall"}, {Name: "(ss)"}, {Name: "systall"}, {Name: "(sy)"},
	{Name: "waves", Direction: target.HigherIsBetter}, {Name: "loops"}, {Name: "preamble inst"},
	{Name: "early-preamble", Direction: target.HigherIsBetter},
}

// neutral returns a metric that is a part of the instructions, or that is spent to save some.
func neutral(name string) target.Metric { return target.Metric{Name: name, Direction: target.Neutral} }

var labels = [ir.NumStages]string{"VERT", "TCS", "TES", "GEOM", "FRAG", "CL"}

type stats [numStats]int64

// count takes the statistics of a program. Instructions are counted in issue slots, outside the preamble.
func (s *stats) count(insts []isa.Inst, state *abi.State) {
	s[statFullRegs], s[statConsts], s[statWaves] = int64(state.Regs), int64(state.Consts), int64(state.Waves())
	if insts[0].Op == isa.OpShps {
		for _, in := range insts[:insts[0].Offset] {
			s[statPreamble] += int64(in.Slots())
		}
		insts = insts[insts[0].Offset:]
	}
	var untilSS, untilSY int64
	helpers := false
	for i := range insts {
		in := &insts[i]
		slots := int64(in.Slots())
		s.classify(in)
		if in.Has(isa.EI) {
			s[statLastVarying] = s[statInstructions]
		}
		if helpers = helpers || in.Op.Is(isa.NeedsHelpers); helpers && (in.Has(isa.EQuad) || in.Op == isa.OpEnd) {
			s[statLastHelper], helpers = s[statInstructions], false
		}
		if in.Has(isa.SS) {
			s[statSS], s[statSSStall], untilSS = s[statSS]+1, s[statSSStall]+untilSS, 0
		}
		if in.Has(isa.SY) {
			s[statSY], s[statSYStall], untilSY = s[statSY]+1, s[statSYStall]+untilSY, 0
		}
		untilSS, untilSY = max(untilSS-slots, 0), max(untilSY-slots, 0)
		if in.Op.Is(isa.SetsSS) {
			untilSS = int64(latency(in.Op, bits.Len8(in.DstMask()), state.Stage))
		} else if in.Op.Is(isa.SetsSY) {
			untilSY = int64(latency(in.Op, bits.Len8(in.DstMask()), state.Stage))
		}
		s[statInstructions] += slots
	}
	s[statNonNops] = s[statInstructions] - s[statNops]
}

func (s *stats) classify(in *isa.Inst) {
	issues := 1 + int64(in.Repeat)
	s[statCategory+in.Op.Category()] += issues
	s[statCategory] += int64(in.Nops)
	s[statNops] += int64(in.Nops)
	switch {
	case in.Op == isa.OpNop:
		s[statNops] += issues
	case in.Op == isa.OpMov && in.Type == in.SrcType:
		s[statMoves] += issues
	case in.Op == isa.OpMov:
		s[statConversions] += issues
	case in.Op == isa.OpStp:
		s[statPrivateStores] += int64(in.Size)
	case in.Op == isa.OpLdp:
		s[statPrivateLoads] += int64(in.Size)
	}
}

// latency returns about how many slots pass before n components arrive from another unit, if they are in
// the cache. A double wave takes two cycles for each slot.
func latency(op isa.Opcode, n int, stage ir.Stage) int {
	if !op.Is(isa.SetsSY) {
		return 10
	}
	single, double := 109+n, 172+n
	switch {
	case op == isa.OpLdc:
		single, double = 18+4*n, 21+8*n
	case op.Category() == 5:
		single, double = [...]int{51, 53, 62, 64}[n-1], [...]int{58, 60, 77, 79}[n-1]
	}
	if stage >= ir.Fragment {
		return double / 2
	}
	return single
}
