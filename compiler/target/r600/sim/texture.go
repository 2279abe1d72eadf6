package sim

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
	"github.com/shaderdb/shaderdb/compiler/target/r600/abi"
	"github.com/shaderdb/shaderdb/compiler/target/r600/isa"
)

// A lookup is a fetch with its operands and its resources.
type lookup struct {
	*wave
	in      *isa.Fetch
	args    [4]*lanes
	from    abi.Binding
	texture *gpu.Texture
	sampler *gpu.Sampler
}

func (w *wave) fetch(in *isa.Fetch, enabled simt.Mask) {
	l := lookup{wave: w, in: in, args: [4]*lanes{&zeros, &zeros, &zeros, &zeros}}
	for i, lane := range in.Operands() {
		l.args[i] = w.selected(in.Src, lane)
	}
	if op := in.Op; op < isa.ReadScratch && (op < isa.FetchDdx || op > isa.SetDdy) {
		l.from = w.bound(w.Resources, in.Resource, in.ResourceIndex)
		if l.texture = w.env.Resources.At(l.from.Resource).Texture; op >= isa.Sample || op == isa.FetchLod {
			l.sampler = w.env.Resources.At(w.bound(w.Samplers, in.Sampler, in.SamplerIndex).Resource).Sampler
		}
	}
	var results [isa.WaveSize]gpu.Vec4
	for lane := range enabled.All() {
		results[lane] = l.result(lane)
	}
	for c, source := range in.DstSel {
		if source == isa.Masked {
			continue
		}
		for lane := range enabled.All() {
			r := &results[lane]
			w.regs[in.Dst][c][lane] = [...]uint32{r[0], r[1], r[2], r[3], isa.One: floatOne, isa.Masked: 0}[source]
		}
		w.written[in.Dst][c] |= enabled
	}
}

func (l *lookup) operands(lane int) gpu.Vec4 {
	return gpu.Vec4{l.args[0][lane], l.args[1][lane], l.args[2][lane], l.args[3][lane]}
}

func (l *lookup) result(lane int) gpu.Vec4 {
	in, args := l.in, l.operands(lane)
	switch in.Op {
	case isa.FetchVertex:
		return l.readBuffer(in, l.from, args[0])
	case isa.ReadScratch:
		return *l.scratchAt(lane, in.Offset, in.Indexed, args[0], in.ArraySize)
	case isa.WriteFactor:
		l.factors.Store(args[0], 4, uint64(args[1]))
	case isa.SetOffsets:
		l.offsets[lane] = args
	case isa.SetDdx, isa.SetDdy:
		l.gradients[in.Op-isa.SetDdx][lane] = args
	case isa.FetchDdx, isa.FetchDdy:
		return l.derivative(lane)
	case isa.FetchTexel:
		return l.load(lane, args)
	case isa.FetchSize, isa.FetchBufferSize:
		return l.size(int32(args[3]))
	case isa.FetchSamples:
		return gpu.Vec4{3: uint32(l.texture.NumSamples())}
	default:
		if in.Op > isa.ReadScratch {
			return l.accessGlobal(in, args)
		}
		return l.sample(lane)
	}
	return gpu.Vec4{}
}

func (l *lookup) derivative(lane int) (v gpu.Vec4) {
	step, from := 1+int(l.in.Op-isa.FetchDdx), lane&^3
	if l.in.Mode == isa.ModeFine {
		from = lane &^ step
	}
	for i, values := range l.args {
		v[i] = toBits(toFloat(values[from+step]) - toFloat(values[from]))
	}
	return v
}

// size gives the extents of a level, with any layers in z, and the levels in w. Cubes count as their faces.
func (l *lookup) size(level int32) gpu.Vec4 {
	if l.from.View == abi.Buffer {
		return gpu.Vec4{uint32(len(l.buffer(l.from)))}
	}
	size := l.texture.Size(level)
	switch t := l.texture; {
	case t != nil && t.Dim == ir.DimCube:
		size[2] = 6 * max(size[2], 1)
	case t != nil && t.Dim == ir.Dim1D && t.Arrayed:
		size[1], size[2] = 1, size[1]
	}
	return gpu.Vec4{uint32(size[0]), uint32(size[1]), uint32(size[2]), uint32(l.texture.NumLevels())}
}

// texelCoord takes the coordinates that a texture has use for. A layer is always in z.
func texelCoord(t *gpu.Texture, at gpu.Vec4) (c gpu.Coord) {
	if t == nil {
		return c
	}
	axes := t.Dim.Coords()
	for i := range axes {
		c[i] = int32(at[i])
	}
	if t.Arrayed && axes < len(c) {
		c[axes] = int32(at[isa.Z])
	}
	return c
}

func (w *wave) texel(from abi.Binding, at gpu.Coord, level, sample int32) gpu.Vec4 {
	t := w.env.Resources.At(from.Resource).Texture
	if from.View == abi.Image {
		return t.Load(at, sample)
	}
	return t.Fetch(at, level, sample)
}

func (l *lookup) load(lane int, args gpu.Vec4) gpu.Vec4 {
	const eachInItsOwnPlace = 0x76543210
	switch {
	case l.in.Mode == isa.ModeSampleMap:
		return gpu.Vec4{eachInItsOwnPlace}
	case l.from.View == abi.RenderTarget:
		return l.quads[lane/4].Behind[lane%4]
	}
	for axis := range l.in.Offsets {
		args[axis] += uint32(l.in.TexelOffset(axis))
	}
	if l.texture != nil && l.texture.Samples > 1 {
		return l.texel(l.from, texelCoord(l.texture, args), 0, int32(args[isa.W]))
	}
	return l.texel(l.from, texelCoord(l.texture, args), int32(args[isa.W]), 0)
}

// A cube map has its faces' coordinates from 1 to 2, and each of an array starts at a multiple of 8 in z.
const faceCenter, cubeStride = 1.5, 8

func face(z float32) int { return min(max(int(z), 0)%cubeStride, 5) }

// coord returns where a lane samples.
func (l *lookup) coord(lane int) (c [4]float32) {
	args := l.operands(lane).Floats()
	if l.texture.Dim == ir.DimCube {
		d := gpu.OffCube(face(args[isa.Z]), [3]float32{args[isa.X] - faceCenter, args[isa.Y] - faceCenter, 0.5})
		return [4]float32{d[0], d[1], d[2], float32(int(args[isa.Z]) / cubeStride)}
	}
	axes := copy(c[:l.texture.Dim.Coords()], args[:])
	if l.texture.Arrayed {
		c[axes] = float32(math.Floor(float64(args[isa.Z])))
	}
	return c
}

func (l *lookup) request(lane int) gpu.Lookup {
	in, args := l.in, l.operands(lane).Floats()
	r := gpu.Lookup{Coord: l.coord(lane), Compares: in.Op != in.Op.Plain(), Reference: args[isa.W]}
	for axis := range r.Offset {
		r.Offset[axis] = in.TexelOffset(axis)
	}
	switch op := in.Op.Plain(); op {
	case isa.SampleLod, isa.SampleBias:
		r.Lod, r.Reference, r.HasGradients = args[isa.W], args[isa.Z], op == isa.SampleBias
	case isa.Sample, isa.FetchLod:
		r.HasGradients = true
	case isa.GatherOffsets:
		r.Offset = gpu.Coord{int32(l.offsets[lane][0]), int32(l.offsets[lane][1])}
	case isa.SampleGradients:
		ddx, ddy := l.gradients[0][lane].Floats(), l.gradients[1][lane].Floats()
		if r.HasGradients, r.Ddx, r.Ddy = true, [3]float32(ddx[:]), [3]float32(ddy[:]); l.texture.Dim == ir.DimCube {
			r.Ddx, r.Ddy = gpu.OffCube(face(args[isa.Z]), r.Ddx), gpu.OffCube(face(args[isa.Z]), r.Ddy)
		}
		return r
	}
	if r.HasGradients {
		corner, right, below := l.coord(lane&^3), l.coord(lane&^3+1), l.coord(lane&^3+2)
		for i := range r.Ddx {
			r.Ddx[i], r.Ddy[i] = right[i]-corner[i], below[i]-corner[i]
		}
	}
	return r
}

func (l *lookup) sample(lane int) gpu.Vec4 {
	t := l.texture
	if t.NumLevels() == 0 {
		return t.Sample(l.sampler, nil)
	}
	if (t.Dim == ir.DimRect) == (l.in.Normalized&1 != 0) || t.Arrayed && l.in.Normalized>>isa.Z&1 != 0 {
		l.failf("%v has the wrong kind of coordinates", l.in)
	}
	r := l.request(lane)
	switch l.in.Op.Plain() {
	case isa.FetchLod:
		level, lod := t.QueryLod(l.sampler, &r)
		return gpu.Floats([4]float32{lod, level})
	case isa.Gather, isa.GatherOffsets:
		return l.gather(&r)
	}
	return t.Sample(l.sampler, &r)
}

func (l *lookup) gather(r *gpu.Lookup) (v gpu.Vec4) {
	if t := l.texture; gpu.IsInteger(t.Format) && t.Dim != ir.DimCube {
		// The hardware starts from the nearest texel, as if it were not filtering.
		for i, extent := range [...]int{t.Mips[0].Width, t.Mips[0].Height} {
			if t.Dim == ir.DimRect {
				extent = 1
			}
			r.Coord[i] += 0.5 / float32(extent)
		}
	}
	for i, texel := range l.texture.Gather(l.sampler, r, int(l.in.Mode)) {
		v[isa.GatherOrder[i]] = texel
	}
	return v
}
