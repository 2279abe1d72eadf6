package sim

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/adreno/isa"
)

// A lookup is a texture instruction with the registers that it reads.
type lookup struct {
	*wave
	*isa.Inst
	coords, options, descriptors []*lanes
}

func (w *wave) texture(in *isa.Inst) {
	l := lookup{wave: w, Inst: in}
	switch {
	case in.Op.Is(isa.Gradients): // whose coordinates may be padded with anything
		l.coords = l.paddedCoords()
	case in.Src[0].Kind != isa.None:
		l.coords = w.vector(in.Src[0], in.SrcLen(0))
	}
	if in.Src[1].Kind != isa.None {
		l.options = w.vector(in.Src[1], in.SrcLen(1))
	}
	if in.Src[2].Kind != isa.None {
		l.descriptors = w.vector(in.Src[2], 2)
	}
	switch {
	case (in.Op == isa.OpDsxpp || in.Op == isa.OpDsypp) && !in.Has(isa.Projected), isa.OpSamgp0 <= in.Op && in.Op < isa.OpSamgp3:
		if next := &w.insts[w.pc]; next.Dst != in.Dst || next.Src != in.Src || next.Op != in.Op+1 && !next.Has(isa.Projected) {
			w.Failf("is not followed by its next part")
		}
	case in.Op == isa.OpSamgq && w.Stage < ir.Fragment:
		w.Failf("does not work in this stage")
	default:
		w.storeTexels(in.Dst, in.Mask, in.Type, l.texel)
	}
}

func (l *lookup) paddedCoords() []*lanes {
	coords := make([]*lanes, l.SrcLen(0))
	for i := range coords {
		coords[i], _ = l.read(l.Src[0].Value+int32(i), l.Src[0].Has(isa.Half), new(lanes))
	}
	return coords
}

// storeTexels is storeVectors for what may have to be narrowed.
func (w *wave) storeTexels(dst isa.Operand, components uint8, t isa.Type, texel func(fiber int) gpu.Vec4) {
	w.storeVectors(dst, components, func(fiber int) gpu.Vec4 {
		v := texel(fiber)
		for i := 0; t == isa.F16 && i < len(v); i++ {
			v[i] = narrow(v.Float(i))
		}
		return v
	})
}

func (l *lookup) float(values *lanes, fiber int) float32 {
	if l.Src[0].Has(isa.Half) {
		return widen(values[fiber])
	}
	return floatOf(values[fiber])
}

func (l *lookup) int(values *lanes, fiber int) int32 {
	if l.Src[0].Has(isa.Half) {
		return int32(int16(values[fiber]))
	}
	return int32(values[fiber])
}

// resources returns the indices of a fiber's texture and sampler.
func (l *lookup) resources(fiber int) (texture, sampler uint32) {
	switch {
	case l.UsesA1:
		return l.need(isa.A1, false)[fiber] >> 3, uint32(l.Sampler)
	case l.Mode == isa.Immediate:
		return uint32(l.Texture), uint32(l.Sampler)
	case l.Has(isa.Bindless):
		return l.descriptors[0][fiber], l.descriptors[1][fiber] - uint32(l.FirstSampler())
	}
	return l.descriptors[1][fiber], l.descriptors[0][fiber]
}

func (l *lookup) texel(fiber int) gpu.Vec4 {
	index, samplerIndex := l.resources(fiber)
	texture, sampler := l.env.Resources.At(index).Texture, l.env.Resources.At(samplerIndex).Sampler
	switch l.Op {
	case isa.OpDsx, isa.OpDsy, isa.OpDsxpp, isa.OpDsypp:
		return l.derivatives(fiber)
	case isa.OpRgetpos:
		at := gpu.SamplePosition(l.setup.Samples, int(l.int(l.coords[0], fiber)))
		return gpu.Floats([4]float32{at.X - 0.5, at.Y - 0.5})
	case isa.OpGetinfo:
		return gpu.Vec4{2: uint32(texture.NumLevels()), 3: uint32(texture.NumSamples())}
	case isa.OpGetbuf:
		return gpu.Vec4{uint32(texture.Size(0)[0])}
	case isa.OpGetsize:
		return size(texture, l.int(l.coords[0], fiber))
	case isa.OpIsam, isa.OpIsaml, isa.OpIsamm:
		if int(index) == l.TargetDescriptor() && l.Stage == ir.Fragment {
			return l.quads[fiber/4].Behind[fiber%4]
		}
		return l.fetch(texture, fiber)
	}
	if texture == nil {
		return texture.Sample(sampler, nil)
	}
	request := l.request(texture.Dim.Coords(), fiber)
	switch l.Op {
	case isa.OpGather4r, isa.OpGather4g, isa.OpGather4b, isa.OpGather4a:
		return texture.Gather(sampler, &request, int(l.Op-isa.OpGather4r))
	case isa.OpGetlod:
		level, lod := texture.QueryLod(sampler, &request)
		return gpu.Vec4{uint32(int32(256 * level)), uint32(int32(256 * lod))}
	}
	return texture.Sample(sampler, &request)
}

// size returns a level's extents, and last the layers.
func size(texture *gpu.Texture, level int32) (v gpu.Vec4) {
	for i, extent := range texture.Size(level) {
		v[i] = uint32(extent)
	}
	if texture != nil && texture.Arrayed {
		v[3] = v[min(texture.Dim.Coords(), 2)]
	}
	return v
}

func (l *lookup) derivatives(fiber int) (v gpu.Vec4) {
	from, step := fiber&^3, 1
	switch l.Op {
	case isa.OpDsy:
		step = 2
	case isa.OpDsxpp:
		from = fiber &^ 1
	case isa.OpDsypp:
		from, step = fiber&^2, 2
	}
	for i, values := range l.coords {
		v[i] = ir.FlushDenormal(bitsOf(l.float(values, from+step) - l.float(values, from)))
	}
	return v
}

func (l *lookup) offset(fiber int) (offset gpu.Coord) {
	for i := 0; l.Has(isa.Offset) && i < l.Axes(); i++ {
		offset[i] = l.int(l.options[i], fiber)
	}
	return offset
}

func (l *lookup) fetch(texture *gpu.Texture, fiber int) gpu.Vec4 {
	var at gpu.Coord
	var level, sample int32
	if texture != nil {
		axes, offset := min(texture.Dim.Coords(), l.Axes()), l.offset(fiber)
		for i := range axes {
			at[i] = l.int(l.coords[i], fiber) + offset[i]
		}
		if l.Has(isa.Arrayed) && axes < len(at) {
			at[axes] = l.int(l.coords[l.Axes()], fiber)
		}
	}
	switch l.Op {
	case isa.OpIsaml:
		level = l.int(l.options[len(l.options)-1], fiber)
	case isa.OpIsamm:
		sample = l.int(l.coords[len(l.coords)-1], fiber)
	}
	return texture.Fetch(at, level, sample)
}

// request takes apart a fiber's coordinates, for a texture that has so many axes of its own.
func (l *lookup) request(axes, fiber int) gpu.Lookup {
	r := gpu.Lookup{Compares: l.Has(isa.Shadow) && l.Op != isa.OpGetlod, HasGradients: l.Op.Is(isa.NeedsHelpers | isa.Gradients)}
	offset := l.offset(fiber)
	for i := range min(axes, l.Axes()) {
		values := l.coords[i]
		r.Coord[i], r.Offset[i] = l.float(values, fiber), offset[i]
		if corner := fiber &^ 3; l.Op.Is(isa.Gradients) {
			r.Ddx[i], r.Ddy[i] = l.float(l.coords[isa.FirstGradient+i], fiber), l.float(l.coords[isa.FirstGradient+l.Axes()+i], fiber)
		} else if r.HasGradients {
			r.Ddx[i], r.Ddy[i] = l.float(values, corner+1)-l.float(values, corner), l.float(values, corner+2)-l.float(values, corner)
		}
	}
	next := l.Axes()
	if r.Compares {
		r.Reference, next = l.float(l.coords[next], fiber), next+1
	}
	if l.Has(isa.Arrayed) && l.Op != isa.OpGetlod {
		r.Coord[axes] = float32(math.Floor(float64(l.float(l.coords[next], fiber))))
	}
	if l.Op == isa.OpSamb || l.Op == isa.OpSaml {
		r.Lod = l.float(l.options[len(l.options)-1], fiber)
	}
	return r
}
