package sim

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
)

// A lookup is a message to the sampler, taken apart.
type lookup struct {
	*request
	options abi.SamplerHeader
	surface abi.Surface
	texture *gpu.Texture
	sampler *gpu.Sampler
	params  [abi.NumParams][]uint32 // nil for those that the message lacks
}

func (r *request) sample() {
	l := lookup{request: r}
	if r.left() > abi.MaxSamplerPayload || r.SIMD > 8 && (r.Function == abi.SampleGrad || r.Function == abi.SampleGradCompare) {
		r.Failf("the message is too large for the sampler")
	}
	sampler := int(r.Sampler)
	if r.Header {
		sampler += l.takeHeader()
	}
	if sampler < len(r.Samplers) {
		l.sampler = r.env.Resources.At(r.Samplers[sampler]).Sampler
	} else if filters(r.Function) && !r.step.DescInA0 && !r.step.ExDescInA0 {
		r.Failf("the state has no sampler %d", sampler)
	}
	if l.surface, _ = r.surface(); l.surface.Kind <= abi.RawImage {
		l.texture = r.env.Resources.At(l.surface.Index).Texture
	}
	for _, p := range r.Function.Params() {
		if r.left() == 0 {
			break
		}
		if l.matters(p) {
			l.params[p] = r.vector()
		} else {
			l.params[p], _ = r.take(r.vectorRegs())
		}
	}

	var texels [16]gpu.Vec4
	for c := range r.enabled.all() {
		texels[c] = l.texel(c)
	}
	r.respondWith(texels[:r.SIMD], mask(15&^l.options.Omit))
	if l.options.Residency { // no texture here is sparse
		r.give(1, &lanes{uint32(r.enabled)}, 1, 0)
		return
	}
	r.given = min(r.given, r.step.lengths.Dst/r.vectorRegs()*r.vectorRegs())
}

// takeHeader returns how many samplers the header skips.
func (l *lookup) takeHeader() int {
	header := l.header(0xff)
	var ok bool
	l.options, ok = abi.DecodeSamplerHeader(header[2])
	skipped := header[3] - samplerState
	if !ok || skipped%abi.SamplerAlign != 0 {
		l.Failf("the header has stray bits: %#x", header[2:4])
	}
	return int(skipped / (abi.SamplerPageBytes / 16))
}

// filters reports whether a function uses a sampler's state.
func filters(f abi.Function) bool {
	switch f {
	case abi.Load, abi.LoadLodZero, abi.LoadSample, abi.LoadControl, abi.QuerySize, abi.SampleInfo:
		return false
	}
	return true
}

// matters reports whether a parameter can affect the result, and is not just padding.
func (l *lookup) matters(p abi.Param) bool {
	if l.texture == nil {
		return false
	}
	coords := abi.Param(l.texture.Dim.Coords())
	switch {
	case p <= abi.ParamAI:
		return p < coords || p == coords && l.texture.Arrayed
	case abi.ParamDUDX <= p && p <= abi.ParamDRDY:
		return (p-abi.ParamDUDX)/2 < coords
	}
	return true
}

func (l *lookup) bits(p abi.Param, c int) uint32 {
	if l.params[p] == nil {
		return 0
	}
	return l.params[p][c]
}

func (l *lookup) float(p abi.Param, c int) float32 { return floatOf(l.bits(p, c)) }
func (l *lookup) int(p abi.Param, c int) int32     { return int32(l.bits(p, c)) }

// texel returns a channel's result.
func (l *lookup) texel(c int) gpu.Vec4 {
	if !filters(l.Function) {
		return l.fetch(c)
	}
	request := l.filterRequest(c)
	switch l.Function {
	case abi.Gather, abi.GatherCompare, abi.GatherOffset, abi.GatherOffsetCompare:
		return l.texture.Gather(l.sampler, &request, int(l.options.Gather))
	case abi.QueryLod:
		level, lod := l.texture.QueryLod(l.sampler, &request)
		return gpu.Vec4{bitsOf(level), bitsOf(lod)}
	}
	return l.texture.Sample(l.sampler, &request)
}

func (l *lookup) filterRequest(c int) gpu.Lookup {
	request := gpu.Lookup{
		Lod:       l.float(abi.ParamLod, c),
		HasMinLod: l.params[abi.ParamMinLod] != nil, MinLod: l.float(abi.ParamMinLod, c),
		Compares: l.Function.Params()[0] == abi.ParamRef, Reference: l.float(abi.ParamRef, c),
	}
	for axis := range request.Coord {
		request.Coord[axis] = l.float(abi.Param(axis), c)
	}
	for axis, offset := range l.options.Offset {
		request.Offset[axis] = int32(offset)
	}
	isCube := l.texture != nil && l.texture.Dim == ir.DimCube
	switch l.Function {
	case abi.SamplePlain, abi.SampleBias, abi.SampleCompare, abi.SampleBiasCompare, abi.QueryLod:
		request.HasGradients = true
		for axis := range request.Ddx {
			corner := func(pixel int) float32 { return l.float(abi.Param(axis), c&^3+pixel) }
			request.Ddx[axis], request.Ddy[axis] = corner(1)-corner(0), corner(2)-corner(0)
		}
	case abi.SampleGrad, abi.SampleGradCompare:
		if request.HasGradients = true; isCube {
			l.Failf("the sampler takes no gradients for a cube")
		}
		for axis := range request.Ddx {
			request.Ddx[axis], request.Ddy[axis] = l.float(abi.ParamDUDX+abi.Param(2*axis), c), l.float(abi.ParamDUDY+abi.Param(2*axis), c)
		}
	case abi.GatherOffset, abi.GatherOffsetCompare:
		request.Offset = gpu.Coord{l.int(abi.ParamOffsetU, c) << 26 >> 26, l.int(abi.ParamOffsetV, c) << 26 >> 26}
	}
	if isCube {
		// Scaling an infinite or a huge direction leaves NaNs or zeros, which the shader cannot help.
		x, y, z := float64(request.Coord[0]), float64(request.Coord[1]), float64(request.Coord[2])
		if major := max(math.Abs(x), math.Abs(y), math.Abs(z)); major != 0 && !math.IsInf(major, 0) && math.Abs(major-1) > 1e-3 {
			l.Failf("channel %d's direction into a cube is not scaled: %v", c, request.Coord[:3])
		}
	}
	return request
}

// fetch serves the functions that need no sampler.
func (l *lookup) fetch(c int) gpu.Vec4 {
	at := gpu.Coord{l.int(abi.ParamU, c), l.int(abi.ParamV, c), l.int(abi.ParamR, c)}

	// What the control surface says is opaque, and must only come back with the same texel.
	control := gpu.Vec4{junk(int(at[0])), junk(int(at[0] ^ at[1]))}
	switch l.Function {
	case abi.SampleInfo:
		return gpu.Vec4{uint32(l.texture.NumSamples())}
	case abi.QuerySize:
		if l.int(abi.ParamLod, c) != 0 {
			l.Failf("the size of a level other than 0 is unreliable")
		}
		return l.size()
	case abi.LoadControl:
		return control
	case abi.LoadSample:
		if control != (gpu.Vec4{l.bits(abi.ParamMCS0, c), l.bits(abi.ParamMCS1, c)}) {
			l.Failf("channel %d lacks the texel's control data", c)
		}
	}
	if l.options.Offset != [3]int8{} {
		l.Failf("a load checks its bounds before it adds the header's offset")
	}
	return l.texture.Fetch(at, l.int(abi.ParamLod, c), l.int(abi.ParamSample, c))
}

func (l *lookup) size() gpu.Vec4 {
	if l.texture == nil {
		n := uint32(len(l.buffer(l.surface)))
		return gpu.Vec4{n + 2*(-n%4)}
	}
	size := l.texture.Size(0)
	if l.surface.Kind != abi.Resource && l.texture.Dim == ir.DimCube {
		size[2] = 6 * max(size[2], 1)
	}
	return gpu.Vec4{uint32(size[0]), uint32(size[1]), uint32(size[2]), uint32(l.texture.NumLevels())}
}
