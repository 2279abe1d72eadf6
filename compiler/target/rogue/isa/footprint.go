package isa

// A RegSet is a set of what an instance can have in flight: temporaries, and then the rest of its state.
type RegSet [5]uint64

// The members of a [RegSet] beyond the temporaries.
const (
	InP0 = 256 + iota
	InIndex0
	InIndex1
	InMemory
	InTexture
	InCoeffs
	InPixel // and the three after it
)

// Add puts a run of up to 64 members in the set.
func (s *RegSet) Add(first, n int) {
	run := uint64(1)<<n - 1
	if s[first>>6] |= run << (first & 63); first&63+n > 64 {
		s[first>>6+1] |= run >> (64 - first&63)
	}
}

// Meets reports whether two sets have a member in common.
func (s *RegSet) Meets(t *RegSet) bool { return s[0]&t[0]|s[1]&t[1]|s[2]&t[2]|s[3]&t[3]|s[4]&t[4] != 0 }

// Join adds the members of another set.
func (s *RegSet) Join(t *RegSet) {
	*s = RegSet{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3], s[4] | t[4]}
}

// A Footprint is what some groups read and write.
type Footprint struct{ Reads, Writes RegSet }

// Conflicts reports whether two footprints must keep their order.
func (f *Footprint) Conflicts(g *Footprint) bool {
	return f.Writes.Meets(&g.Reads) || f.Writes.Meets(&g.Writes) || f.Reads.Meets(&g.Writes)
}

// Join adds another footprint.
func (f *Footprint) Join(g *Footprint) {
	f.Reads.Join(&g.Reads)
	f.Writes.Join(&g.Writes)
}

func (f *Footprint) add(set *RegSet, r Reg, n int) {
	switch {
	case r.Bank == Temp:
		set.Add(int(uint8(r.Num)), n)
	case r.Bank == Index:
		set.Add(InIndex0+int(r.Num), 1)
	case r.Bank == Coeff:
		set.Add(InCoeffs, 1)
	case r.IsPixel():
		set.Add(InPixel+int(r.Num-FirstPixel), n)
	}
	if r.Via != 0 {
		f.Reads.Add(InIndex0+int(r.Via-1), 1)
	}
}

// WeightWords is how many results a lookup gives for each level when it yields [Weights]: the fractions of
// the three coordinates, the whole level after and before clamping, and the fractions of those two.
const WeightWords = 7

// DataWords returns the length of a lookup's data: the coordinates, the level or the gradients, an
// address, a word for the offset and the sample, and a texel to write.
func (op Op) DataWords() int {
	n := op.Get(Dimensions) + op.Get(HasLod) + 2*op.Get(HasAddress) + min(op.Get(HasOffset|HasSample), 1)
	if op.Get(LodMode) == Gradients {
		n += 2 * op.Get(Dimensions)
	}
	return n + op.Get(WritesTexel)*(op.Get(Channels)+1)
}

// ResultWords returns the length of a lookup's result. Weights and texels come for two levels, but a
// lookup of several channels must not be between levels, and has room for one.
func (op Op) ResultWords() int {
	switch channels := op.Get(Channels) + 1; {
	case op.Has(WritesTexel):
		return 0
	case op.Get(Yield) == Weights:
		return 2 * WeightWords
	case op.Get(Yield) == Texels:
		return 4 * max(channels, 2)
	default:
		return channels
	}
}

// Footprint finds what a group reads and writes.
func (g *Group) Footprint(f *Footprint) {
	*f = Footprint{}
	times := 1 + int(g.Repeats)
	if op := g.Ops[PhaseBackEnd]; op.Code() >= IterateFar {
		f.addRequest(g, op)
	} else {
		reads, writes := times, times
		if g.Ops[Phase0].Code() == Unpack {
			reads = 1
		} else if g.Ops[PhasePack].Code() == Pack {
			writes = 1
		}
		for _, r := range &g.Src {
			f.add(&f.Reads, r, reads)
		}
		f.add(&f.Writes, g.Dst[0], writes)
		f.add(&f.Writes, g.Dst[1], writes)
	}
	op := g.Ops[Phase0]
	code := op.Code()
	if g.Cond&1 != 0 || code.IsConditional() && op.Get(Holds)&1 != 0 || Add64 <= code && code <= IMad64 && op.Has(CarryIn) {
		f.Reads.Add(InP0, 1)
	}
	if code == Sinc || code == CondLoop || g.Ops[PhaseTest].Has(SetsP0) || g.Ops[PhaseBackEnd].Code() == AlphaTest {
		f.Writes.Add(InP0, 1)
	}
	if code == Iterate {
		f.Writes.Add(op.Get(IterateDst), op.Count(PlaneCount))
	}
}

func (f *Footprint) addRequest(g *Group, op Op) {
	switch op.Code() {
	case IterateFar:
		f.add(&f.Writes, g.Src[S3], op.Count(FarCount))
	case Load:
		f.add(&f.Reads, g.Src[op.Get(AddressPort)%NumPorts], 2)
		f.add(&f.Writes, g.Src[S3], op.Count(Burst))
	case Store, StoreTiled:
		f.add(&f.Reads, g.Src[op.Get(AddressPort)%NumPorts], 2+op.Count(Burst))
		f.add(&f.Reads, g.Src[S4], 1)
	case AtomicMemory:
		f.add(&f.Reads, g.Src[S0], 3)
		f.add(&f.Writes, g.Src[S3], 1)
	case Sample:
		f.add(&f.Reads, g.Src[S0], 1)
		f.add(&f.Reads, g.Src[S1], op.DataWords())
		f.add(&f.Reads, g.Src[S2], 1)
		f.add(&f.Writes, g.Src[S4], op.ResultWords())
	}
}

// Counter returns the counter that stands above zero until a group's request is done, if it makes one.
func (g *Group) Counter() (counter int, ok bool) {
	switch op := g.Ops[PhaseBackEnd]; {
	case op.Code() >= IterateFar:
		return op.Get(Counter), true
	case op.Code() >= DepthFeedback:
		return 0, true
	}
	return g.Ops[Phase0].Get(IterateCounter), g.Ops[Phase0].Code() == Iterate
}
