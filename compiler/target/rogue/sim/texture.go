package sim

import (
	"math"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/abi"
	"github.com/shaderdb/shaderdb/compiler/target/rogue/isa"
)

const maxDataWords, maxResultWords = 18, 16

// A lookup is one instance's request to the texture unit.
type lookup struct {
	op isa.Op
	gpu.Lookup
	texture          *gpu.Texture
	sampler          *gpu.Sampler
	viewKind, filter abi.Kind
	slice, sample    int32
	texel            gpu.Vec4 // to write
}

func (t *task) sample(g *isa.Group, op isa.Op) {
	var data [maxDataWords]*lanes
	for i := range op.DataWords() {
		if data[i] = t.need(t.read(g.Src[isa.S1].Plus(i), isa.S1)); g.Src[isa.S1].Bank == isa.Special {
			t.Failf("the data must be in registers")
		}
	}
	views, samplers := t.read(g.Src[isa.S0], isa.S0), t.read(g.Src[isa.S2], isa.S2)
	var results [abi.TaskSize][maxResultWords]uint32 // apart, since they may replace a neighbour's coordinates
	for i := range t.enabled.All() {
		view, sampler := views.lanes[i], samplers.lanes[i]
		l := lookup{op: op, viewKind: abi.Kind(view >> kindShift), filter: abi.Kind(sampler >> kindShift)}
		l.texture, l.sampler = t.env.Resources.At(view%(1<<kindShift)).Texture, t.env.Resources.At(sampler%(1<<kindShift)).Sampler
		if l.texture.NumLevels() == 0 {
			results[i][3] = bitsOf(pick.Bit[float32](!op.Has(isa.InTexels) && !op.Has(isa.Yield)))
			continue
		}
		l.parse(data[:], i, t.Stage == ir.Fragment)
		l.execute(&results[i])
	}
	for i := range t.enabled.All() {
		t.set(g.Src[isa.S4], i, results[i][:op.ResultWords()]...)
	}
}

// parse takes apart an instance's data.
func (l *lookup) parse(data []*lanes, instance int, hasQuads bool) {
	axes, mode, coords := l.op.Get(isa.Dimensions), l.op.Get(isa.LodMode), data
	data = data[axes:]
	next := func() (word uint32) {
		word, data = data[0][instance], data[1:]
		return word
	}
	if l.HasGradients = mode == isa.Gradients || mode != isa.Replace && hasQuads; l.op.Has(isa.HasLod) {
		l.Lod = floatOf(next())
	}
	for i, values := range coords[:axes] {
		if l.Coord[i] = floatOf(values[instance]); mode == isa.Gradients {
			l.Ddx[i], l.Ddy[i] = floatOf(next()), floatOf(next())
		} else if corner := instance &^ 3; l.HasGradients {
			l.Ddx[i], l.Ddy[i] = floatOf(values[corner+1])-floatOf(values[corner]), floatOf(values[corner+2])-floatOf(values[corner])
		}
	}
	if l.op.Has(isa.HasAddress) {
		l.slice = int32(next() / uint32(sliceBytes(l.texture)))
		l.Coord[l.texture.Dim.Coords()] = float32(int(l.slice) / faces(l.texture))
		next()
	}
	if l.op.Has(isa.HasOffset | isa.HasSample) {
		word := int32(next())
		if l.sample = word >> 16 & 7 * int32(l.op.Get(isa.HasSample)); l.op.Has(isa.HasOffset) {
			l.Offset = gpu.Coord{word << 26 >> 26, word << 20 >> 26, word << 16 >> 28}
		}
	}
	for i := 0; l.op.Has(isa.WritesTexel) && i <= l.op.Get(isa.Channels); i++ {
		l.texel[i] = next()
	}
}

func (l *lookup) execute(result *[maxResultWords]uint32) {
	texture := l.texture
	if l.viewKind == abi.DepthState {
		view := *texture
		view.Swizzle, texture = [4]gpu.Channel{}, &view
	}
	var texel gpu.Vec4
	switch inTexels := l.op.Has(isa.InTexels); {
	case l.op.Has(isa.WritesTexel):
		texture.Store(l.place(), l.sample, l.written())
	case l.viewKind == abi.ImageState:
		texel = texture.Load(l.place(), l.sample)
	case inTexels && (l.filter == abi.PointSampler || texture.Dim != ir.DimRect):
		texel = texture.Fetch(l.place(), int32(l.Lod), l.sample)
	default:
		if !inTexels {
			texture = texture.Normalized()
		}
		if l.op.Has(isa.Yield) {
			l.unfiltered(texture, result)
			return
		}
		texel = texture.Sample(l.sampler, &l.Lookup)
	}
	copy(result[:], texel[:])
}

// place returns the texel that coordinates in texels lie in.
func (l *lookup) place() (c gpu.Coord) {
	for i := range l.op.Get(isa.Dimensions) {
		c[i] = int32(min(max(math.Floor(float64(l.Coord[i])), -1<<30), 1<<30)) + l.Offset[i]
	}
	switch {
	case l.texture.Dim == ir.DimBuffer:
		return gpu.Coord{c[0] + abi.BufferWidth*c[1]}
	case l.op.Has(isa.HasAddress):
		c[min(l.texture.Dim.Coords(), 2)] = l.slice
	}
	return c
}

// written returns the texel of a write. Each channel takes its bits from its own word.
func (l *lookup) written() (v gpu.Vec4) {
	f := packings[abi.Packing(l.texture.Format)]
	for i, word := range l.texel {
		v[i] = fromWord(f, word)[i%f.Channels()]
	}
	return v
}

func (l *lookup) unfiltered(texture *gpu.Texture, result *[maxResultWords]uint32) {
	sampler := l.sampler
	if l.filter == abi.GatherSampler {
		sampler = &gpu.Sampler{Min: gpu.Linear, Mag: gpu.Linear}
		if l.sampler != nil {
			sampler.Wrap, sampler.Border = l.sampler.Wrap, l.sampler.Border
		}
	}
	levels := texture.Footprints(sampler, &l.Lookup)
	if channels := l.op.Get(isa.Channels) + 1; l.op.Get(isa.Yield) == isa.Texels {
		for i := range l.op.ResultWords() {
			result[i] = levels[i/channels/4].Texels[i/channels%4][i%channels]
		}
		return
	}
	level, lod := texture.QueryLod(sampler, &l.Lookup)
	after, before := int(level*gpu.SubTexel), min(max(int(math.Round(float64(lod+128)*gpu.SubTexel)), 0), 1<<16-1)
	for i, f := range levels {
		w := f.Weights
		for j, n := range [isa.WeightWords]int{int(w[0] * gpu.SubTexel), int(w[1] * gpu.SubTexel), int(w[2] * gpu.SubTexel), after >> 8, before >> 8, after & 255, before & 255} {
			result[i*isa.WeightWords+j] = bitsOf(float32(n) / 255)
		}
	}
}
