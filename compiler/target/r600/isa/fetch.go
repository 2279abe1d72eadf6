package isa

// A FetchOp is the opcode of an instruction in a fetch clause.
type FetchOp uint8

// The opcodes. Comparing adds [Compares] to one that samples or gathers.
const (
	FetchVertex     FetchOp = 0x00
	FetchTexel      FetchOp = 0x03
	FetchSize       FetchOp = 0x04
	FetchSamples    FetchOp = 0x05
	FetchLod        FetchOp = 0x06
	FetchDdx        FetchOp = 0x07
	FetchDdy        FetchOp = 0x08
	SetOffsets      FetchOp = 0x09
	SetDdx          FetchOp = 0x0b
	SetDdy          FetchOp = 0x0c
	FetchBufferSize FetchOp = 0x0e
	Sample          FetchOp = 0x10
	SampleLod       FetchOp = 0x11
	SampleBias      FetchOp = 0x12
	SampleBase      FetchOp = 0x13
	SampleGradients FetchOp = 0x14
	Gather          FetchOp = 0x15
	GatherOffsets   FetchOp = 0x17
	Compares        FetchOp = 0x08

	ReadScratch FetchOp = 0x20
	WriteFactor FetchOp = 0x21 // for the tessellator
	fetchGDS    FetchOp = 0x40
)

var fetchNames = [fetchGDS]string{
	FetchVertex: "VFETCH", FetchTexel: "LD", FetchSize: "GET_TEXTURE_RESINFO", FetchSamples: "GET_NUMBER_OF_SAMPLES",
	FetchLod: "GET_LOD", FetchDdx: "GET_GRADIENTS_H", FetchDdy: "GET_GRADIENTS_V", SetOffsets: "SET_TEXTURE_OFFSETS",
	SetDdx: "SET_GRADIENTS_H", SetDdy: "SET_GRADIENTS_V", FetchBufferSize: "GET_BUFFER_RESINFO",
	Sample: "SAMPLE", SampleLod: "SAMPLE_L", SampleBias: "SAMPLE_LB", SampleBase: "SAMPLE_LZ", SampleGradients: "SAMPLE_G",
	Sample | Compares: "SAMPLE_C", SampleLod | Compares: "SAMPLE_C_L", SampleBias | Compares: "SAMPLE_C_LB",
	SampleBase | Compares: "SAMPLE_C_LZ", SampleGradients | Compares: "SAMPLE_C_G",
	Gather: "GATHER4", GatherOffsets: "GATHER4_O", Gather | Compares: "GATHER4_C", GatherOffsets | Compares: "GATHER4_C_O",
	ReadScratch: "READ_SCRATCH", WriteFactor: "TF_WRITE",
}

// GDS returns the opcode that does something to the global data share.
func GDS(op ShareOp) FetchOp { return fetchGDS | FetchOp(op) }

// Share returns what an opcode does to the global data share, if anything.
func (op FetchOp) Share() (ShareOp, bool) { return ShareOp(op - fetchGDS), op >= fetchGDS }

// Plain returns the opcode without [Compares].
func (op FetchOp) Plain() FetchOp {
	if Sample <= op && op < ReadScratch {
		return op &^ Compares
	}
	return op
}

// ReadsBuffer reports whether the opcode has the encoding of a vertex fetch, with one operand.
func (op FetchOp) ReadsBuffer() bool { return op == FetchVertex || op == FetchBufferSize }

// Clause returns the kind of clause that the opcode goes in. The texture cache also serves those that read buffers.
func (op FetchOp) Clause() CFOp {
	switch {
	case op == ReadScratch:
		return VertexClause
	case op > ReadScratch:
		return GDSClause
	}
	return TextureClause
}

func (op FetchOp) String() string {
	if share, ok := op.Share(); ok {
		return share.name("GDS_")
	}
	return fetchNames[op]
}

// WordFormats holds the formats of one to four 32-bit integers.
var WordFormats = [4]uint8{13, 29, 47, 34}

// Settings of a [Fetch].
const (
	// NumberInteger leaves the channels of a buffer as they are.
	NumberInteger = 1
	// NoIndexOffset is the type of a fetch that adds neither the first vertex nor the first instance.
	NoIndexOffset = 2
	// ModeFine makes derivatives fine, and ModeSampleMap makes a texel fetch tell where each sample is kept.
	ModeFine      = 1
	ModeSampleMap = 1
)

// GatherOrder says which channel of a gather holds each texel, in OpenGL's order.
var GatherOrder = [4]int{Y, Z, X, W}

// A Fetch is an instruction of a fetch clause. Its operands are all in one register, and so are its results.
type Fetch struct {
	Op             FetchOp
	Src, Dst       uint8
	SrcSel, DstSel [4]Select

	Resource      uint8
	ResourceIndex Index

	// For textures.
	Sampler      uint8
	SamplerIndex Index
	Mode         uint8    // or the component that is gathered
	Normalized   uint8    // a bit for each coordinate that is not in texels
	Offsets      [3]uint8 // in half texels, as five signed bits

	// For buffers and scratch memory.
	Offset            uint16 // in bytes; for scratch memory, in elements
	Type, MegaCount   uint8
	Mega              bool
	OwnFormat         bool // the resource's
	Format, Number    uint8
	Signed, Raw       bool
	ElementSize       uint8
	Uncached, Indexed bool
	ArraySize         uint16
	Counter           bool // the resource is an append counter of the global data share
}

const memoryEscape, memoryGDS, memoryFactor = 2, 4, 5

func opOfFetch(words []uint32) FetchOp {
	if code := FetchOp(words[0] & 0x1f); code != memoryEscape {
		return code
	}
	switch words[0] >> 8 & 7 {
	case memoryGDS:
		return fetchGDS | FetchOp(words[1]>>9&0x3f)
	case memoryFactor:
		return WriteFactor
	}
	return ReadScratch
}

func (in *Fetch) layout(c *codec) {
	field(c, &in.Dst, word1, 7)
	if in.Op > ReadScratch {
		in.layOutShare(c)
		return
	}
	field(c, &in.Src, 16, 7)
	c.swizzle(in.DstSel[:], word1+9)
	switch {
	case in.Op == ReadScratch:
		c.fixed(memoryEscape, 0)
		field(c, &in.ElementSize, 5, 2)
		c.flag(&in.Uncached, 11)
		c.flag(&in.Indexed, 12)
		field(c, &in.SrcSel[1], 13, 2)
		field(c, &in.Offset, word2, 13)
		field(c, &in.ArraySize, word2+20, 12)
	case in.Op.ReadsBuffer():
		c.fixed(uint32(in.Op), 0)
		field(c, &in.Type, 5, 2)
		field(c, &in.Resource, 8, 8)
		field(c, &in.MegaCount, 26, 6)
		c.flag(&in.OwnFormat, word1+21)
		field(c, &in.Offset, word2, 16)
		c.flag(&in.Mega, word2+19)
		field(c, &in.ResourceIndex, word2+21, 2)
	default:
		in.layOutTexture(c)
		return
	}
	field(c, &in.SrcSel[0], 24, 2)
	field(c, &in.Format, word1+22, 6)
	field(c, &in.Number, word1+28, 2)
	c.flag(&in.Signed, word1+30)
	c.flag(&in.Raw, word1+31)
}

func (in *Fetch) layOutTexture(c *codec) {
	c.fixed(uint32(in.Op), 0)
	field(c, &in.Mode, 5, 2)
	field(c, &in.Resource, 8, 8)
	field(c, &in.ResourceIndex, 25, 2)
	field(c, &in.SamplerIndex, 27, 2)
	field(c, &in.Normalized, word1+28, 4)
	for i := range in.Offsets {
		field(c, &in.Offsets[i], word2+5*uint(i), 5)
	}
	field(c, &in.Sampler, word2+15, 5)
	c.swizzle(in.SrcSel[:], word2+20)
}

func (in *Fetch) layOutShare(c *codec) {
	c.fixed(memoryEscape, 0)
	if share, ok := in.Op.Share(); ok {
		c.fixed(memoryGDS, 8)
		c.fixed(uint32(share), word1+9)
	} else {
		c.fixed(memoryFactor, 8)
	}
	field(c, &in.Src, 11, 7)
	c.swizzle(in.SrcSel[:3], 20)
	field(c, &in.ResourceIndex, word1+24, 2)
	field(c, &in.Resource, word1+26, 4)
	c.flag(&in.Counter, word1+30)
	c.swizzle(in.DstSel[:], word2)
}

// Operands returns the selects that the instruction reads.
func (in *Fetch) Operands() []Select {
	switch {
	case in.Op == FetchBufferSize, in.Op == ReadScratch && !in.Indexed:
		return nil
	case in.Op == FetchVertex, in.Op == ReadScratch:
		return in.SrcSel[:1]
	case in.Op > ReadScratch:
		return in.SrcSel[:3]
	}
	return in.SrcSel[:]
}

// TexelOffset returns an offset in whole texels.
func (in *Fetch) TexelOffset(axis int) int32 { return int32(int8(in.Offsets[axis]<<3) >> 4) }

// Append appends the instruction's four words, the last of which is padding.
func (in *Fetch) Append(words []uint32) []uint32 {
	var c codec
	in.layout(&c)
	return append(words, c.words[:]...)
}

// DecodeFetch reads three words.
func DecodeFetch(words []uint32) (Fetch, error) {
	in := Fetch{Op: opOfFetch(words)}
	err := decode(words[:3], in.Op.String(), in.layout)
	return in, err
}
