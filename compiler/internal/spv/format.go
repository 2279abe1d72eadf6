package spv

import "github.com/shaderdb/shaderdb/compiler/ir"

// IR returns the IR's name for a format, and whether it has one.
func (f Format) IR() (ir.ImageFormat, bool) {
	const unorm, snorm, sint, unsigned, float = ir.EncodingUnorm, ir.EncodingSnorm, ir.EncodingSint, ir.EncodingUint, ir.EncodingFloat
	switch f {
	case FormatUnknown:
		return ir.FormatUndeclared, true
	case FormatR11fG11fB10f:
		return ir.FormatR11G11B10, true
	case FormatR64ui:
		return ir.FormatR64Uint, true
	case FormatR64i:
		return ir.FormatR64Sint, true
	case FormatRgb10A2:
		return ir.FormatRGB10A2, true
	case FormatRgb10a2ui:
		return ir.FormatRGB10A2Uint, true
	}
	plain := [...]struct {
		channels, size uint8
		encoding       ir.Encoding
	}{
		FormatRgba32f: {4, 32, float}, FormatRg32f: {2, 32, float}, FormatR32f: {1, 32, float},
		FormatRgba16f: {4, 16, float}, FormatRg16f: {2, 16, float}, FormatR16f: {1, 16, float},
		FormatRgba16: {4, 16, unorm}, FormatRg16: {2, 16, unorm}, FormatR16: {1, 16, unorm},
		FormatRgba8: {4, 8, unorm}, FormatRg8: {2, 8, unorm}, FormatR8: {1, 8, unorm},
		FormatRgba16Snorm: {4, 16, snorm}, FormatRg16Snorm: {2, 16, snorm}, FormatR16Snorm: {1, 16, snorm},
		FormatRgba8Snorm: {4, 8, snorm}, FormatRg8Snorm: {2, 8, snorm}, FormatR8Snorm: {1, 8, snorm},
		FormatRgba32i: {4, 32, sint}, FormatRg32i: {2, 32, sint}, FormatR32i: {1, 32, sint},
		FormatRgba16i: {4, 16, sint}, FormatRg16i: {2, 16, sint}, FormatR16i: {1, 16, sint},
		FormatRgba8i: {4, 8, sint}, FormatRg8i: {2, 8, sint}, FormatR8i: {1, 8, sint},
		FormatRgba32ui: {4, 32, unsigned}, FormatRg32ui: {2, 32, unsigned}, FormatR32ui: {1, 32, unsigned},
		FormatRgba16ui: {4, 16, unsigned}, FormatRg16ui: {2, 16, unsigned}, FormatR16ui: {1, 16, unsigned},
		FormatRgba8ui: {4, 8, unsigned}, FormatRg8ui: {2, 8, unsigned}, FormatR8ui: {1, 8, unsigned},
	}
	if f >= Format(len(plain)) {
		return 0, false
	}
	return ir.FormatOf(int(plain[f].channels), int(plain[f].size), plain[f].encoding), true
}
