package ir

// An ImageType is the shape of a texture or an image.
type ImageType struct {
	Dim          Dim
	Arrayed      bool
	Multisampled bool
	Shadow       bool
	Texel        TexelKind
	Format       ImageFormat // 0 for a texture, and never for an image
}

// IsStorage tells an image from a texture.
func (t ImageType) IsStorage() bool { return t.Format != 0 }

// TexelBits returns the size of the lanes that reading the image gives.
func (t ImageType) TexelBits() int {
	if t.Format == FormatR64Uint || t.Format == FormatR64Sint {
		return 64
	}
	return 32
}

// A Dim is the dimensionality of an image.
type Dim uint8

// The dimensionalities.
const (
	Dim1D Dim = iota
	Dim2D
	Dim3D
	DimCube
	DimRect // 2D, with coordinates in texels
	DimBuffer
)

// Coords returns the number of coordinates that address one layer.
func (d Dim) Coords() int {
	return [...]int{Dim1D: 1, Dim2D: 2, Dim3D: 3, DimCube: 3, DimRect: 2, DimBuffer: 1}[d]
}

// A TexelKind is what reading an image gives.
type TexelKind uint8

// The kinds of texel.
const (
	TexelFloat TexelKind = iota
	TexelInt
	TexelUint
)

// An ImageFormat is the layout of a texel that a shader declares: 1, 2 or 4 channels of
// one size and encoding, or one of the packed formats.
type ImageFormat uint8

// An Encoding is the meaning of a channel's bits.
type Encoding uint8

// The encodings.
const (
	EncodingUnorm Encoding = iota + 1
	EncodingSnorm
	EncodingUint
	EncodingSint
	EncodingFloat
)

// The packed formats. Their channel size reads as 0.
const (
	FormatRGB10A2     = ImageFormat(3<<5 | EncodingUnorm)
	FormatRGB10A2Uint = ImageFormat(3<<5 | EncodingUint)
	FormatR11G11B10   = ImageFormat(2<<5 | EncodingFloat)
)

// The formats of one 64-bit channel, whose size reads as 0 too. For portable targets alone.
const (
	FormatR64Uint = ImageFormat(EncodingUint)
	FormatR64Sint = ImageFormat(EncodingSint)
)

// FormatUndeclared is the format of an image that declares none. Its encoding reads as 0.
const FormatUndeclared ImageFormat = 3 << 5

// FormatOf returns the format with channels of 8, 16 or 32 bits.
func FormatOf(channels, size int, e Encoding) ImageFormat {
	return ImageFormat((channels-1)<<5 | min(size/8, 3)<<3 | int(e))
}

// Channels returns how many channels a texel has.
func (f ImageFormat) Channels() int { return int(f>>5) + 1 }

// ChannelBits returns the size of each channel, or 0 for a packed format.
func (f ImageFormat) ChannelBits() int { return [...]int{0, 8, 16, 32}[f>>3&3] }

// Encoding returns the meaning of the channels' bits.
func (f ImageFormat) Encoding() Encoding { return Encoding(f & 7) }
