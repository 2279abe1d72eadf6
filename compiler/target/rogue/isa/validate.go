package isa

import (
	"errors"
	"fmt"
	"slices"
)

// Validate reports the first group of a program that the hardware would not execute as it is written.
func Validate(groups []Group) error {
	for i := range groups {
		if problem := groups[i].problem(); problem != "" {
			return fmt.Errorf("group %d: %s: %s", i, &groups[i], problem)
		}
	}
	if len(groups) == 0 || !groups[len(groups)-1].Ends() {
		return errors.New("the code has no end")
	}
	return nil
}

func (g *Group) problem() string {
	for phase, op := range g.Ops {
		if op != 0 && opcodes[op.Code()].phases>>phase&1 == 0 {
			return "an operation is in the wrong phase"
		}
	}
	for i, r := range slices.Concat(g.Src[:], g.Dst[:]) {
		switch {
		case i < NumPorts && !r.FitsPort(i):
			return fmt.Sprintf("s%d cannot read %s", i, r)
		case i >= NumPorts && r.Bank == Special && !r.IsPixel():
			return r.String() + " cannot be written"
		case r.Num > MaxNum || r.Via != 0 && (r.Num > MaxOffset || r.Bank == Temp) || r.Bank == Temp && r.Num >= NumTemps:
			return r.String() + " is out of reach"
		case (r.IsPixel() || r.Bank == Special && r.Num-TiledLoad < 2*NumPixel) && g.Flags&Overlap == 0:
			return "it reaches a pixel without checking for overlap"
		}
	}
	switch pipeline, back := g.Pipeline(), g.Ops[PhaseBackEnd].Code(); {
	case pipeline == Main && !slices.Contains(mainStages[:], g.stages()):
		return "no header has those phases"
	case g.Repeats >= MaxRepeat || g.Repeats != 0 && (pipeline == Control || back > WriteVertex):
		return "it cannot repeat so"
	case g.Ends() && g.Cond != Running:
		return "the end has a condition"
	case back == Sample && (g.Src[S0].Bank != Shared || g.Src[S2].Bank != Shared):
		return "the state of a texture must be in shared registers"
	case back == Store || back == StoreTiled:
		if op := g.Ops[PhaseBackEnd]; g.Src[op.Get(AddressPort)%NumPorts].Plus(2) != g.Src[op.Get(DataPort)%NumPorts] {
			return "the data must follow the address"
		}
	}
	return ""
}
