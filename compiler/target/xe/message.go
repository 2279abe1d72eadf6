package xe

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// A request is a message before its payload has been put in registers.
type request struct {
	message
	parts [abi.MaxSamplerPayload + 1]operand // the vectors of the payload
	count int
	// split is how many parts must be in the first source, or 0 to choose.
	split int

	responses int
	traits    mach.Traits
	when      condition
	ends      bool // the thread
	// surface and sampler are the resources, where the message names them at run time.
	surface, sampler ir.Value
	firstSurface     int // the entry of the binding table for resource 0
	nonUniform       bool
}

func (r *request) add(parts ...operand) { r.count += copy(r.parts[r.count:], parts) }

// send makes a request, and returns the tuple of its response.
func (s *selector) send(r *request) mach.Ref {
	if !r.dynamic {
		return s.sendTo(r, operand{})
	}
	if !r.nonUniform {
		return s.sendTo(r, s.uniformChoice(r))
	}
	return s.sendEach(r, s.resourceBits(r))
}

// A resourceChoice is the descriptor bits that were built for a request's resources.
type resourceChoice struct {
	choiceKey
	bits operand
}

type choiceKey struct {
	surface, sampler ir.Value
	firstSurface     int
	header           base
	choosesSampler   bool
}

// uniformChoice returns the bits for a request whose resources all channels agree on. It builds them once for neighbouring requests.
func (s *selector) uniformChoice(r *request) operand {
	key := choiceKey{r.surface, r.sampler, r.firstSurface, r.header, r.choosesSampler}
	for _, c := range s.choices[max(0, len(s.choices)-sharedPayloads):] {
		if c.choiceKey == key && !s.options.thrifty {
			return c.bits
		}
	}
	s.choices = append(s.choices, resourceChoice{key, s.readFirst(s.resourceBits(r))})
	return s.choices[len(s.choices)-1].bits
}

// sendEach makes a request whose descriptor may differ between channels. Each pass of a loop
// serves those that agree with the first that is left.
func (s *selector) sendEach(r *request, choice operand) mach.Ref {
	if choice.isUniform() {
		return s.sendTo(r, choice)
	}
	results := mach.Cell(s.NumCells())
	for range r.responses {
		s.NewCarried(laneFile)
	}
	s.marker(mach.Loop, condition{})
	first := s.readFirst(choice)
	s.marker(mach.If, s.conditionOf(s.compare(isa.CondEQ, choice, first)))
	response := s.sendTo(r, first)
	for i := range r.responses {
		s.move(lanesAt((results+mach.Cell(i)).Ref(1), isa.UD), lanesAt(response.At(i), isa.UD))
		s.ordered(mach.Pinned)
	}
	for _, kind := range [...]mach.Kind{mach.Break, mach.Else, mach.EndIf, mach.EndLoop} {
		s.marker(kind, condition{})
	}
	return results.Ref(r.responses)
}

// resourceBits builds what a dynamic [message] takes as Src[2].
func (s *selector) resourceBits(r *request) operand {
	s.scalars = s.options.scalars
	if r.bindless {
		return s.bindlessBits(r)
	}
	surface := s.plain(r.surface)
	if r.firstSurface != 0 {
		surface = s.op2(isa.OpAdd, isa.D, surface, number(r.firstSurface))
	}
	// An index that is out of range must not name one of the special surfaces.
	choice := s.extreme(isa.CondLT, surface.as(isa.UD), number(abi.MaxSurfaces-1).as(isa.UD)).as(isa.D)
	if r.sampler != ir.None {
		sampler := s.plain(r.sampler)
		choice = s.mad(s.field(sampler, 0, 4), word(1<<8), choice)
		if r.header == inSamplerHeader {
			page := s.op2(isa.OpShl, isa.D, s.field(sampler, 4, 4), number(16+bits.TrailingZeros(abi.SamplerPageBytes)))
			choice = s.op2(isa.OpOr, isa.D, choice, page)
		}
	}
	return choice
}

func (s *selector) bindlessBits(r *request) operand {
	choice := s.op2(isa.OpShl, isa.D, s.plain(r.surface), number(abi.HandleShift+1))
	if r.firstSurface != 0 {
		choice = s.op2(isa.OpOr, isa.D, choice, number(r.firstSurface<<abi.HandleShift))
	}
	if r.choosesSampler {
		if len(s.state.Samplers) > 2<<abi.HandleShift {
			s.Lacks("more than 4,096 samplers that are chosen at run time")
		}
		choice = s.op2(isa.OpOr, isa.D, choice, s.field(s.plain(r.sampler), 0, abi.HandleShift))
	}
	return choice
}

func (s *selector) sendTo(r *request, choice operand) mach.Ref {
	parts := r.parts[:r.count]
	split := r.split
	if r.header != absolute {
		s.need(r.header, 1)
	} else if split == 0 {
		split = s.bestSplit(parts, r.ends, r.Kind == abi.UntypedWrite)
	}
	first, second := s.tuple(parts[:split], r.ends), s.tuple(parts[split:], r.ends)
	if r.header == absolute && second != 0 && s.overlap(first, second) {
		second = s.newTuple(parts[split:])
	}
	var response mach.Ref
	if r.responses > 0 {
		response = s.NewTuple(laneFile, r.responses)
	}
	switch {
	case r.Wide:
		s.need(inStaging, r.count+r.responses)
	case r.sparse:
		s.need(inStaging, 2*r.responses)
	case r.Kind.HasAddresses():
		s.need(inStaging, 2)
	}
	if r.narrow {
		s.stagesMessages = max(s.stagesMessages, r.count+r.responses)
	}
	for _, part := range [...]mach.Ref{first, second} {
		if r.ends && part != 0 {
			s.KeepWithinLast(s.Home(part), s.endWindow(s.options.simd))
		}
	}

	d := s.append(isa.OpSend, operand{ref: response}, operand{ref: first}, operand{ref: second}, choice)
	d.form, d.operand, d.EOT = formMessage, uint32(len(s.messages)), r.ends
	s.messages = append(s.messages, r.message)
	s.predicate(r.when)
	// Helper pixels may write nothing but their own scratch. Render targets know which they are.
	toTarget := r.Kind == abi.TargetWrite || r.Kind == abi.DualWrite
	if s.state.Stage == ir.Fragment && r.traits&mach.Writes != 0 && r.header != inScratchHeader && (!toTarget || s.state.Fragment.Kills) {
		s.onLivePixels(d)
	}
	in := s.last()
	in.Traits, in.Latency = r.traits|mach.EarlyClobber, memoryLatency
	if r.Kind == abi.Sample {
		in.Latency = samplerLatency
	}
	if r.ends {
		in.Traits |= mach.Pinned
	}
	return response
}

func (s *selector) overlap(x, y mach.Ref) bool {
	x, y = s.Home(x), s.Home(y)
	return x.First() < y.End() && y.First() < x.End()
}

// responded returns vector i of a response.
func (s *selector) responded(response mach.Ref, i int, t isa.Type) operand {
	o := lanesAt(response.At(i), t)
	if s.options.thrifty && response.Len() > 1 {
		lone := s.newLanes(t)
		if s.move(lone, o); s.options.pinned {
			s.ordered(mach.Pinned)
		}
		return lone
	}
	return o
}

// bestSplit divides a payload between a send's two sources so that it needs the fewest copies.
// A store's data is better kept apart from its address, as another store may share it.
func (s *selector) bestSplit(parts []operand, ends, stores bool) int {
	best, least, even := len(parts), s.copiesFor(parts, ends), len(parts)/2
	if stores {
		even = 1
	}
	for split := 1; split < len(parts); split++ {
		// At equal cost two short tuples are easier to place than one long one.
		if n := s.copiesFor(parts[:split], ends) + s.copiesFor(parts[split:], ends); n < least || n == least && split <= even {
			best, least = split, n
		}
	}
	return best
}

func (s *selector) copiesFor(parts []operand, ends bool) (copies int) {
	if s.existingTuple(parts, ends) != 0 || s.sentTuple(parts, ends) != 0 {
		return 0
	}
	for _, part := range parts {
		if !part.isCell() || s.Tuple(s.Home(part.ref)).Len() > 1 || s.IsInput(part.ref) {
			copies++
		}
	}
	return copies
}

// existingTuple finds the parts already side by side, as the result of one message often is for the next.
func (s *selector) existingTuple(parts []operand, ends bool) (run mach.Ref) {
	if s.options.thrifty {
		return 0
	}
	for i, part := range parts {
		if part.isUndefined() {
			continue
		}
		if !part.isCell() || ends && s.IsInput(part.ref) {
			return 0
		}
		cell := s.Home(part.ref)
		if run == 0 {
			whole := s.Tuple(cell)
			if before := int(cell.First() - whole.First()); before < i || before-i+len(parts) > whole.Len() {
				return 0
			}
			// The other cells of a payload may have no value here, unlike those of an input.
			if slices.ContainsFunc(parts, operand.isUndefined) && !s.IsInput(cell) || ends && whole.Len() > 4 {
				return 0
			}
			run = (cell.First() - mach.Cell(i)).Ref(len(parts))
		}
		if cell != run.At(i) {
			return 0
		}
	}
	return run
}

// A payload is a short tuple that an earlier message sent, and that another may send again.
type payload struct {
	tuple mach.Ref
	parts [4]operand
}

// sharedPayloads bounds how far back an equal payload, or an equal choice of resources, is looked for.
const sharedPayloads = 4

// sentTuple finds the parts at the start of a recent payload, which then counts as the latest.
func (s *selector) sentTuple(parts []operand, ends bool) mach.Ref {
	if s.options.thrifty || ends || len(parts) == 0 {
		return 0
	}
	for i := len(s.payloads) - 1; i >= max(0, len(s.payloads)-sharedPayloads); i-- {
		if p := s.payloads[i]; len(parts) <= p.tuple.Len() && slices.EqualFunc(parts, p.parts[:len(parts)], holdSameBits) {
			s.payloads = append(slices.Delete(s.payloads, i, i+1), p)
			return p.tuple.First().Ref(len(parts))
		}
	}
	return 0
}

func holdSameBits(x, y operand) bool {
	return x == y && x.base < firstFixture || x.IsImm() && y.IsImm() && x.base == y.base && x.Type().Size() == y.Type().Size() && x.Bits() == y.Bits()
}

// tuple returns neighbouring cells that hold the parts.
func (s *selector) tuple(parts []operand, ends bool) mach.Ref {
	if len(parts) == 0 {
		return 0
	}
	if run := cmp.Or(s.existingTuple(parts, ends), s.sentTuple(parts, ends)); run != 0 {
		return run
	}
	tuple := s.NewTuple(laneFile, len(parts))
	if sent := (payload{tuple: tuple}); len(parts) <= len(sent.parts) {
		copy(sent.parts[:], parts)
		s.payloads = append(s.payloads, sent)
	}
	for i, part := range parts {
		if s.options.thrifty || !part.isCell() || !s.MergeInto(part.ref, tuple.At(i)) {
			s.move(lanesAt(tuple.At(i), isa.UD), part)
		}
	}
	return tuple
}

// newTuple copies the parts to neighbouring cells.
func (s *selector) newTuple(parts []operand) mach.Ref {
	tuple := s.NewTuple(laneFile, len(parts))
	for i, part := range parts {
		s.move(lanesAt(tuple.At(i), isa.UD), part)
	}
	return tuple
}
