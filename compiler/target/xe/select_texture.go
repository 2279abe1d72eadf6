package xe

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// samplerParams holds the operand of each parameter that a message may take, or the zero operand.
type samplerParams [abi.NumParams]operand

func (s *selector) texture(v ir.Value, in *ir.Inst) {
	args, access := s.f.Args(v), in.Imm.Image()
	var params samplerParams
	s.fillParams(&params, args[ir.TexCoord], abi.ParamU, 1)
	s.fillParams(&params, args[ir.TexCompare], abi.ParamRef, 1)
	s.fillParams(&params, args[ir.TexMinLod], abi.ParamMinLod, 1)
	s.fillParams(&params, args[ir.TexDdx], abi.ParamDUDX, 2)
	s.fillParams(&params, args[ir.TexDdy], abi.ParamDUDY, 2)
	if lod := args[ir.TexLod]; lod != ir.None && !s.isZero(lod) {
		params[abi.ParamLod] = s.value(lod)
	}
	header := abi.SamplerHeader{Gather: access.Component}
	variableOffset := !s.constantOffset(&header, args[ir.TexOffset])
	if variableOffset {
		s.fillParams(&params, args[ir.TexOffset], abi.ParamOffsetU, 1)
	}
	function := samplerFunction(in.Op, params[abi.ParamLod] != operand{}, args[ir.TexCompare] != ir.None, variableOffset)
	if in.Op == ir.OpTexFetch && access.Image.Multisampled {
		control := s.sample(v, abi.LoadControl, &params, abi.SamplerHeader{}, 2)
		params[abi.ParamMCS0], params[abi.ParamMCS1] = s.responded(control, 0, isa.UD), s.responded(control, 1, isa.UD)
		function, params[abi.ParamSample] = abi.LoadSample, params[abi.ParamLod]
	}
	response := s.sample(v, function, &params, header, bits.Len8(s.usedLanes(v)))
	s.defineLanes(v, func(i int) operand { return s.responded(response, i, isa.UD) })
}

// fillParams gives the lanes of a value, if there is one, to every so many parameters.
func (s *selector) fillParams(params *samplerParams, v ir.Value, first abi.Param, step int) {
	for i := range s.f.Type(v).Lanes() {
		params[int(first)+i*step] = orZero(s.lane(v, i), isa.UD)
	}
}

// constantOffset puts a texel offset in the header, and reports whether it fits there.
func (s *selector) constantOffset(header *abi.SamplerHeader, offset ir.Value) bool {
	var texels [3]int8
	for i := range s.f.Type(offset).Lanes() {
		o := orZero(s.lane(offset, i), isa.D)
		if n := int32(o.Bits()); !o.IsImm() || n < -8 || n > 7 {
			return false
		}
		texels[i] = int8(o.Bits())
	}
	header.Offset = texels
	return true
}

func samplerFunction(op ir.Op, lod, compare, variableOffset bool) abi.Function {
	var plain, compared abi.Function
	switch {
	case op == ir.OpTex && lod:
		plain, compared = abi.SampleBias, abi.SampleBiasCompare
	case op == ir.OpTex:
		plain, compared = abi.SamplePlain, abi.SampleCompare
	case op == ir.OpTexLod && lod:
		plain, compared = abi.SampleLod, abi.SampleLodCompare
	case op == ir.OpTexLod:
		plain, compared = abi.SampleLodZero, abi.SampleCompareZero
	case op == ir.OpTexGrad:
		plain, compared = abi.SampleGrad, abi.SampleGradCompare
	case op == ir.OpTexGather && variableOffset:
		plain, compared = abi.GatherOffset, abi.GatherOffsetCompare
	case op == ir.OpTexGather:
		plain, compared = abi.Gather, abi.GatherCompare
	case op == ir.OpTexQueryLod:
		return abi.QueryLod
	case lod:
		return abi.Load
	default:
		return abi.LoadLodZero
	}
	if compare {
		return compared
	}
	return plain
}

// sample sends the sampler a message on behalf of the texture op v.
func (s *selector) sample(v ir.Value, function abi.Function, params *samplerParams, header abi.SamplerHeader, responses int) mach.Ref {
	in, args := s.f.Inst(v), s.f.Args(v)
	r := request{responses: responses}
	if r.sparse = s.notes[v].sparse && function != abi.LoadControl; r.sparse {
		r.responses, header.Residency = 5, true
	}
	r.Kind, r.Function, r.headerBits = abi.Sample, function, header.Bits()
	filters := in.Op <= ir.OpTexQueryLod && in.Op != ir.OpTexFetch
	if filters {
		r.sampler = cmp.Or(args[ir.TexSampler], args[ir.TexTexture])
	}
	sampler, known := s.f.Const(r.sampler)
	r.dynamic = filters && !known
	kind := abi.Resource
	if in.Imm.Image().Image.IsStorage() {
		kind = abi.Image
	}
	s.address(&r, in, kind, args[ir.TexTexture])
	r.choosesSampler = r.bindless && filters && !known
	if filters && (!r.dynamic || r.bindless && known) {
		index := reuse.IndexOrAppend(&s.state.Samplers, uint32(sampler))
		r.Sampler, r.samplerPage = uint8(index%16), index/16
	}
	r.Header = r.headerBits != 0 || r.samplerPage != 0 || r.choosesSampler ||
		r.dynamic && !r.bindless && len(s.state.Samplers) > 16 ||
		in.Op == ir.OpTexGather || function == abi.SampleInfo
	if r.Header {
		r.header = inSamplerHeader
	}

	// Parameters that are left off the end are zero.
	needed := 0
	for i, param := range function.Params() {
		part := params[param]
		if part == (operand{}) {
			part = number(0)
		}
		if r.add(part); i == 0 || !part.isZero() {
			needed = i + 1
		}
	}
	r.count = needed
	r.narrow = in.Op == ir.OpTexGrad || 2*r.count >= abi.MaxSamplerPayload
	if r.count == abi.MaxSamplerPayload && r.Header {
		s.Lacks("a sampler message of more than 11 registers")
	}
	if r.sparse {
		r.traits = pick.If(in.Op == ir.OpImageLoad, mach.Reads, 0)
		return s.sendSparse(v, &r)
	}
	return s.send(&r)
}

// A residency says whether the texels of a lookup are in memory.
type residency struct {
	lookup ir.Value
	all    operand // a boolean
}

// sendSparse makes a request whose response ends with a bit for each channel of its message.
func (s *selector) sendSparse(v ir.Value, r *request) mach.Ref {
	response := s.send(r)
	channel := s.op2(isa.OpAnd, isa.D, s.laneIDs(), number(pick.If(r.narrow, 7, 15)))
	own := s.op2(isa.OpShl, isa.D, s.responded(response, 4, isa.D), s.op2(isa.OpXor, isa.D, channel, number(31)))
	s.residencies = append(s.residencies, residency{v, s.op2(isa.OpAsr, isa.D, own, number(31))})
	return response
}

func (s *selector) isResident(lookup ir.Value) operand {
	for _, r := range slices.Backward(s.residencies) {
		if r.lookup == lookup {
			return r.all
		}
	}
	s.Lacks("the residency of a lookup that takes several messages")
	return number(0)
}

func (s *selector) queryTexture(v ir.Value, in *ir.Inst) {
	var params samplerParams
	function, first := abi.QuerySize, 0
	switch in.Op {
	case ir.OpTexLevels:
		first = 3
	case ir.OpTexSamples:
		function = abi.SampleInfo
	}
	response := s.sample(v, function, &params, abi.SamplerHeader{}, first+bits.Len8(s.usedLanes(v)))
	image := in.Imm.Image().Image
	s.defineLanes(v, func(i int) operand {
		size := s.responded(response, first+i, isa.UD)
		if in.Op == ir.OpTexSize && image.Dim == ir.DimCube && i == 2 && image.IsStorage() {
			return s.divide(isa.MathIntDiv, size, number(6).as(isa.UD)) // an image's layers are faces
		}
		return size
	})
}

func (s *selector) bufferSize(in *ir.Inst) operand {
	r := request{responses: 1}
	r.Kind, r.Function = abi.Sample, abi.QuerySize
	s.address(&r, in, abi.Resource, in.Arg(0))
	r.add(number(0))
	// The surface's size is padded to a dword, and then has the padding added again.
	size := s.responded(s.send(&r), 0, isa.D)
	return s.mad(s.field(size, 0, 2), word(-2), size)
}

func (s *selector) image(v ir.Value, in *ir.Inst) {
	args, access := s.f.Args(v), in.Imm.Image()
	if access.Image.Multisampled {
		s.Lacks("multisampled images")
	}
	if s.notes[v].sparse { // only the sampler tells of residency
		var params samplerParams
		s.fillParams(&params, args[1], abi.ParamU, 1)
		response := s.sample(v, abi.LoadLodZero, &params, abi.SamplerHeader{}, 4)
		s.defineLanes(v, func(i int) operand { return s.responded(response, i, isa.UD) })
		return
	}
	r := request{traits: mach.Writes, split: s.f.Type(args[1]).Lanes()}
	r.narrow = true
	s.addLanes(&r, args[1])
	format, kind := access.Image.Format, abi.Image
	switch in.Op {
	case ir.OpImageLoad:
		r.Kind, r.Components, r.traits = abi.TypedRead, s.usedLanes(v), mach.Reads
		if format != ir.FormatUndeclared && format.ChannelBits() == 0 {
			r.Components, kind = 1, abi.RawImage
		}
		r.responses = bits.OnesCount8(r.Components)
	case ir.OpImageStore:
		r.Kind, r.Components = abi.TypedWrite, 1<<s.f.Type(args[3]).Lanes()-1
		s.addLanes(&r, args[3])
	default:
		if r.Kind = abi.TypedAtomic; access.Image.Texel == ir.TexelFloat {
			kind = abi.RawImage
		}
		s.addAtomic(&r, v, access.Atomic, args[3], args[4])
	}
	s.address(&r, in, kind, args[0])
	response := s.send(&r)
	switch {
	case in.Op == ir.OpImageLoad && kind == abi.RawImage:
		texel := s.responded(response, 0, isa.UD)
		s.defineLanes(v, func(i int) operand { return s.unpack(texel, format, i) })
	case in.Op == ir.OpImageLoad:
		s.defineComponents(v, response)
	case r.Returns:
		s.values[v] = s.responded(response, 0, typeOf(in.Type))
	}
}

// unpack builds a channel of a texel in one of the formats that typed reads cannot convert.
func (s *selector) unpack(texel operand, format ir.ImageFormat, channel int) operand {
	if format == ir.FormatR11G11B10 {
		if channel == 3 {
			return fixed(isa.ImmF(1))
		}
		// These are half floats without the sign and the last bits.
		width := 11 - channel/2
		half := s.op2(isa.OpShl, isa.D, s.field(texel, 11*channel, width), number(15-width))
		return s.op1(isa.OpMov, isa.F, half.as(isa.HF))
	}
	width := min(10, 32-10*channel)
	value := s.field(texel, 10*channel, width)
	if format == ir.FormatRGB10A2Uint {
		return value
	}
	// With the reciprocal in two parts, every quotient is correctly rounded.
	x, reciprocal := s.op1(isa.OpMov, isa.F, value), 1/float64(int(1)<<width-1)
	high := float32(reciprocal)
	return s.mad(x, fixed(isa.ImmF(high)), s.op2(isa.OpMul, isa.F, x, fixed(isa.ImmF(float32(reciprocal-float64(high))))))
}
