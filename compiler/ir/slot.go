package ir

// A Slot is four 32-bit components of the interface between stages.
type Slot uint8

// The slots. Generic ones hold user varyings, vertex attributes and fragment colours.
const (
	SlotPosition Slot = iota
	SlotPointSize
	SlotClipDistance // two slots
	_
	SlotCullDistance // two slots
	_
	SlotLayer
	SlotViewport
	SlotPrimitiveID // as a geometry output and a fragment input
	SlotClipVertex
	SlotColor // primary and secondary
	_
	SlotBackColor
	_
	SlotFogCoord
	SlotTexCoord // eight slots

	SlotPointCoord Slot = iota + 7
	SlotTessOuter
	SlotTessInner
	SlotDepth
	SlotStencil
	SlotSampleMask
	SlotBroadcastColor // goes to every render target
	SlotSecondColor    // the second source of blending
	SlotVertexFlags    // of a replayed geometry shader: the stream, and StartsStrip

	SlotGeneric Slot = 32
	SlotPatch   Slot = 64
	NumSlots    Slot = 96
)

// StartsStrip is the bit of [SlotVertexFlags] that begins a new strip.
const StartsStrip = 4

// IsPerPatch reports whether a tessellation stage has one of the slot a patch, not a vertex.
func (s Slot) IsPerPatch() bool { return s >= SlotPatch || s == SlotTessOuter || s == SlotTessInner }

// A SlotInfo says what a run of slots may hold, and which stages have it.
type SlotInfo struct {
	Inputs, Outputs StageSet
	// Type is that of its value, or of each element. It is Void where the shader chooses.
	Type Type
	// Elements is the most scalars that its Compact array has, or 0 if it is none.
	Elements uint32
	Slots    Slot // in the run
}

const notFirst = Assemblers | InFragment

var slotInfos = [NumSlots]SlotInfo{
	SlotPosition:       {Assemblers, Shapers, F32.WithLanes(4), 0, 1},
	SlotPointSize:      {Assemblers, Shapers, F32, 0, 1},
	SlotClipDistance:   {notFirst, Shapers, F32, 8, 2},
	SlotCullDistance:   {notFirst, Shapers, F32, 8, 2},
	SlotLayer:          {InFragment, Shapers &^ InTessControl, I32, 0, 1},
	SlotViewport:       {InFragment, Shapers &^ InTessControl, I32, 0, 1},
	SlotPrimitiveID:    {InFragment, InGeometry, I32, 0, 1},
	SlotClipVertex:     {Assemblers, Shapers, F32.WithLanes(4), 0, 1},
	SlotColor:          {notFirst, Shapers, F32.WithLanes(4), 0, 2},
	SlotBackColor:      {notFirst, Shapers, F32.WithLanes(4), 0, 2},
	SlotFogCoord:       {notFirst, Shapers, Void, 0, 1},
	SlotTexCoord:       {notFirst, Shapers, F32.WithLanes(4), 0, 8},
	SlotPointCoord:     {InFragment, 0, F32.WithLanes(2), 0, 1},
	SlotTessOuter:      {InTessEval, InTessControl, F32, 4, 1},
	SlotTessInner:      {InTessEval, InTessControl, F32, 2, 1},
	SlotDepth:          {0, InFragment, F32, 0, 1},
	SlotStencil:        {0, InFragment, I32, 0, 1},
	SlotSampleMask:     {0, InFragment, I32, 1, 1},
	SlotBroadcastColor: {0, InFragment, Void, 0, 1},
	SlotSecondColor:    {0, InFragment, Void, 0, 1},
	SlotGeneric:        {Drawing, Drawing, Void, 0, SlotPatch - SlotGeneric},
	SlotPatch:          {InTessEval, InTessControl, Void, 0, NumSlots - SlotPatch},
}

// Info describes the run that a slot is in, with the slots that are left of it from this one on.
func (s Slot) Info() SlotInfo {
	for first := s; first < NumSlots; first-- {
		if info := slotInfos[first]; first+info.Slots > s {
			info.Slots -= s - first
			return info
		}
	}
	return SlotInfo{}
}

// Stages returns those that have the slot as an [Input], or else as an output.
func (i SlotInfo) Stages(m Mode) StageSet {
	if m == Input {
		return i.Inputs
	}
	return i.Outputs
}

// An Interpolation is how a fragment input varies over a primitive.
type Interpolation uint8

// The interpolations.
const (
	Smooth Interpolation = iota
	Flat
	NoPerspective
)

// A Sampling is where in its pixel a fragment input is evaluated.
type Sampling uint8

// The samplings.
const (
	AtCenter Sampling = iota
	AtCentroid
	AtOwnSample // which makes the shader run once a sample
	AtSample    // takes the sample's index
	AtOffset    // takes an f32x2 offset from the centre
)

// Interpolations says which of a fragment shader's input slots are flat, and which are not.
type Interpolations [NumSlots]struct{ flat, varying bool }

// Claim notes how some slots are read, and reports whether none is now read in both ways, which no rasterizer can do.
func (all *Interpolations) Claim(first Slot, n uint32, how Interpolation) bool {
	for i := uint32(first); i < uint32(NumSlots) && i-uint32(first) < n; i++ {
		s := &all[i]
		if s.flat, s.varying = s.flat || how == Flat, s.varying || how != Flat; s.flat && s.varying {
			return false
		}
	}
	return true
}
