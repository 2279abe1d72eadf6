package xe

import (
	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/internal/isel"
)

// A survey is what one walk over a shader tells selection, and the other stages, in advance.
type survey struct {
	shader   *ir.Shader
	f        *ir.Func
	uses     *ir.Uses
	notes    []note // by value
	used     isel.UsedLanes
	swizzles []ir.Value

	reads, writes isel.Slots
	systemValues  uint32 // a bit for each that is read
	uniforms      isel.Uniforms

	divergence  ir.Divergence
	pairedLoads bool

	dynamicResources bool
	sharedOffsets    bool // see [survey.sharedPlace]
	dynamicEmits     bool // a vertex is emitted, or a primitive ended, under control flow
	streams          bool
	lastCostly       ir.Value // the last message or loop
}

type note struct {
	// wantsLanes marks a value that goes where a scalar would need a copy.
	wantsLanes bool
	// fused marks an instruction that its one user does along with its own work.
	fused bool
	// onlyLowBits marks a small load whose one user ignores the bits above it.
	onlyLowBits bool
	// sparse marks a lookup that is asked whether its texels are resident.
	sparse bool
	// inBlock marks a load whose index all channels share; see [survey.pairLoads] for paired.
	inBlock, paired bool
}

func (s *survey) reset(shader *ir.Shader) {
	f := shader.Entry()
	*s = survey{
		shader: shader, f: f, uses: f.Uses(), notes: reuse.Zeroed(s.notes, int(f.End())), used: s.used, uniforms: s.uniforms, swizzles: s.swizzles[:0],
		divergence: s.divergence,
	}
	s.used.Reset(f)
	s.uniforms.Reset()
}

func (s *survey) take(shader *ir.Shader) error {
	s.reset(shader)
	f := s.f
	blockStart, depthEnd := ir.None, ir.None // depthEnd ends the outermost open region
	for v := ir.Value(1); v < f.End(); v++ {
		in := f.Inst(v)
		if in.Op.Is(ir.Structural) {
			blockStart = v
			if in.Op == ir.OpIf || in.Op == ir.OpLoop {
				depthEnd = max(depthEnd, f.Next(v))
			}
		} else if !s.uses.Live(v) {
			continue
		}
		if bits := in.Type.Bits(); bits == 8 || bits == 64 {
			return ir.Unsupportedf("%v arithmetic", in.Type.Scalar())
		}
		switch {
		case in.Op == ir.OpSwizzle:
			s.swizzles = append(s.swizzles, v)
		case in.Op.Is(ir.PerLane | ir.Floating):
			s.noteArithmetic(in, blockStart)
		default:
			s.noteOther(v, in, blockStart, v < depthEnd)
		}
	}
	for _, v := range s.swizzles {
		if !s.notes[v].fused {
			s.used.Note(v)
		}
	}
	return nil
}

func (s *survey) noteArithmetic(in *ir.Inst, blockStart ir.Value) {
	switch x, y := in.Arg(0), in.Arg(1); in.Op {
	case ir.OpF2I, ir.OpF2U:
		_, s.notes[x].fused = s.truncatedPixel(in)
	case ir.OpU2U:
		s.noteLowBits(x, in.Type.Bytes())
	case ir.OpIBitExtract:
		if width, ok := s.f.Const(in.Arg(2)); ok && s.isZero(y) {
			s.noteLowBits(x, int(width+7)/8)
		}
	case ir.OpSelect:
		s.fuseIf(x, blockStart, s.fitsConditionalSelect(in))
	case ir.OpIAdd:
		if !s.fuseIf(x, blockStart, s.isShortProduct(x)) {
			s.fuseIf(y, blockStart, s.isShortProduct(y))
		}
	}
}

func (s *survey) noteOther(v ir.Value, in *ir.Inst, blockStart ir.Value, nested bool) {
	args := s.f.Args(v)
	resources := 0 // how many of the arguments are resources
	switch in.Op {
	case ir.OpLoadInput:
		s.reads.Add(in)
	case ir.OpStoreOutput, ir.OpLoadOutput:
		s.writes.Add(in)
	case ir.OpSystemValue:
		s.systemValues |= 1 << in.Imm
	case ir.OpDiscard, ir.OpDemote:
		s.fuseIf(args[0], blockStart, s.isInvertible(args[0]))
	case ir.OpEmitVertex, ir.OpEndPrimitive:
		s.dynamicEmits, s.streams = s.dynamicEmits || nested, s.streams || in.Imm != 0
	case ir.OpIsResident:
		s.notes[args[0]].sparse = true
	case ir.OpLoop:
		s.lastCostly = s.f.Next(v)
	case ir.OpLoadMem, ir.OpStoreMem, ir.OpAtomicMem:
		if in.Imm.Access().Mode != ir.Global {
			resources = 1
		}
		if bytes := in.Imm.Access().Bytes; in.Op == ir.OpStoreMem && bytes != 0 {
			s.noteLowBits(args[2], int(bytes))
		}
	case ir.OpBufferSize, ir.OpImageLoad, ir.OpImageStore, ir.OpImageAtomic:
		resources = 1
	default:
		if ir.OpTex <= in.Op && in.Op <= ir.OpTexSamples {
			resources, s.lastCostly = 2, max(s.lastCostly, v)
		}
	}
	for _, resource := range args[:resources] {
		s.dynamicResources = s.dynamicResources || resource != ir.None && s.f.Op(resource) != ir.OpConst
	}
	s.used.Note(v)
	if in.Op == ir.OpLoadMem {
		if _, base, _, ok := s.sharedPlace(in); ok && s.isShared(v, base) {
			s.sharedOffsets, s.notes[v].inBlock, s.notes[base].fused = true, true, false
			s.fuseIf(in.Arg(1), blockStart, in.Arg(1) != base)
		}
		return // a uniform offset can be used as it is
	}
	for _, arg := range args[resources:] {
		for ; s.f.Op(arg) == ir.OpFSat || s.f.Op(arg) == ir.OpBitcast; arg = s.f.Inst(arg).Arg(0) {
			s.notes[arg].wantsLanes = true
		}
		s.notes[arg].wantsLanes = true
	}
}

// truncatedPixel reports whether an instruction turns the fragment's x or y back into the integer that it was made from, and which.
func (s *survey) truncatedPixel(in *ir.Inst) (lane int, ok bool) {
	if in.Op != ir.OpF2I && in.Op != ir.OpF2U || in.Type != ir.I32 {
		return 0, false
	}
	coordinate := s.f.Inst(in.Arg(0))
	vector := s.f.Inst(coordinate.Arg(0))
	return int(coordinate.Imm), coordinate.Op == ir.OpSwizzle && coordinate.Imm < 2 && s.uses.Count(in.Arg(0)) == 1 &&
		vector.Op == ir.OpSystemValue && ir.SystemValue(vector.Imm) == ir.SysFragCoord
}

// noteLowBits notes a use that sees only so many bytes of a value.
func (s *survey) noteLowBits(v ir.Value, bytes int) {
	if in := s.f.Inst(v); in.Op == ir.OpLoadMem && s.uses.Count(v) == 1 {
		s.notes[v].onlyLowBits = bytes <= int(in.Imm.Access().Bytes)
	}
}

func (s *survey) fuseIf(v, blockStart ir.Value, fits bool) bool {
	if fits && v > blockStart && s.uses.Count(v) == 1 {
		s.notes[v].fused = true
	}
	return s.notes[v].fused
}

// fitsConditionalSelect reports whether a select can be a csel, which compares a third operand
// of the same type with zero.
func (s *survey) fitsConditionalSelect(in *ir.Inst) bool {
	test := s.f.Inst(in.Arg(0))
	if test.Op < ir.OpFEq || test.Op > ir.OpIGe || !s.isZero(test.Arg(0)) && !s.isZero(test.Arg(1)) {
		return false
	}
	tested := s.f.Type(test.Arg(0))
	return tested == in.Type || tested == ir.I32 && in.Type.Bytes() == 4
}

func (s *survey) isZero(v ir.Value) bool {
	lane, ok := s.f.Const(v)
	return ok && lane == 0
}

// isInvertible reports whether v is a comparison whose opposite is one too.
func (s *survey) isInvertible(v ir.Value) bool {
	in := s.f.Inst(v)
	if in.Op == ir.OpFLt || in.Op == ir.OpFGe {
		return in.Flags&ir.Exact == 0
	}
	return ir.OpFEq <= in.Op && in.Op <= ir.OpUGe
}

// isShortProduct reports whether v multiplies a dword by a constant that fits a word.
func (s *survey) isShortProduct(v ir.Value) bool {
	_, ok := s.shortFactor(v)
	return ok
}

func (s *survey) shortFactor(v ir.Value) (factor int, ok bool) {
	in := s.f.Inst(v)
	if in.Type != ir.I32 || in.Op != ir.OpIMul && in.Op != ir.OpShl {
		return 0, false
	}
	lane, ok := s.f.Const(in.Arg(1))
	if factor = int(int32(lane)); in.Op == ir.OpShl {
		factor = 1 << (lane & 31)
	}
	return factor, ok && factor == int(int16(factor))
}

// usedLanes returns a bit for each lane of v that is used.
func (s *survey) usedLanes(v ir.Value) uint8 { return uint8(s.used.Of(v)) }

func (s *survey) readsSystemValue(values ...ir.SystemValue) bool {
	for _, value := range values {
		if s.systemValues>>value&1 != 0 {
			return true
		}
	}
	return false
}
