package xe

import (
	"fmt"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/mach"
	"github.com/shaderdb/shaderdb/compiler/target/xe/abi"
	"github.com/shaderdb/shaderdb/compiler/target/xe/isa"
)

// code is a kernel between selection and emission. It has no SIMD width yet.
type code struct {
	mach.Func
	details  []detail // by mach.Inst.Detail; entry 0 is shared by the instructions that need none
	messages []message

	inputs   []input
	fixtures [numBases]int // the registers that each needs
	literals []uint32
	// stagesMessages is the most registers that a message of eight channels needs in a wider kernel.
	stagesMessages int
	// tracksPixels says that livePixels is in use.
	tracksPixels bool
	// narrowOnly rules out SIMD16 and SIMD32.
	narrowOnly bool
	// crowded says that a vertex's elements reach into the registers from which a thread must end.
	// No literals are pushed then, and the thread ends with a message of its own, which is short.
	crowded bool
}

// livePixels is the flag that has a bit for each channel that is neither a helper nor discarded.
const livePixels = isa.F10

// A detail is what the machine level does not know of an instruction. Its operands lack their
// addresses, and unless its form is once, it lacks an execution size.
type detail struct {
	isa.Inst
	form    form
	dst     base
	src     [3]base
	operand uint32 // the index of a message, or a setting of the form
}

// A form says how a detail becomes instructions.
type form uint8

const (
	perHalf  form = iota // one instruction for up to 16 channels
	perEight             // for what the hardware does 8 channels at a time
	perQuad
	wholeThread // one instruction for all channels, as control flow is
	once        // as it stands

	// Sequences that keep something in the accumulator, the address register, a flag or a fixture.
	formMessage
	formMulHigh
	formBlockLoad
	formBallot
	formGather
	formShuffle
	formReduce
	formFence
	formInterlock
	formBarrier
	formEndThread
)

var formNames = [...]string{
	formMulHigh: "mul_high", formBlockLoad: "block_load", formBallot: "ballot", formGather: "gather",
	formShuffle: "shuffle", formReduce: "reduce", formFence: "fence", formInterlock: "interlock",
	formBarrier: "barrier", formEndThread: "end_thread",
}

// A message is a send whose payload is Src[0] and Src[1]. If the surface or the sampler is chosen
// at run time, Src[2] is a scalar with those bits of the descriptor in its low word, and the
// offset of the sampler's page in its high word.
type message struct {
	abi.Message
	header      base   // the fixture that comes before the payload, if any
	headerBits  uint32 // of the sampler's header
	samplerPage int
	dynamic     bool
	// bindless marks a dynamic message whose Src[2] is instead a surface's handle, in its place in the
	// extended descriptor, above the number of the sampler's resource if choosesSampler is set.
	bindless, choosesSampler bool
	// narrow marks a kind that has only a SIMD8 form.
	narrow bool
	// shortFirst marks a Src[0] that takes one register at any width.
	shortFirst bool
	// sparse marks a response whose last cell stands for the register of residency, and gets that in every channel.
	sparse bool
}

// An input is a part of the thread's payload that holds a value for each channel. Its registers
// are reused once it is dead.
type input struct {
	ref   mach.Ref
	kind  inputKind
	which abi.Barycentric
}

type inputKind uint8

const (
	inputElements inputKind = iota
	inputHandles
	inputPrimitiveID
	inputTessCoord
	inputBarycentrics
	inputDepth
	inputW
	inputCoverage
)

// register returns where the input starts for one half of the channels.
func (in *input) register(p *abi.Payload, half int) int {
	pixels := &p.Halves[half]
	return [...]int{
		inputElements: p.Inputs, inputHandles: p.Handles, inputPrimitiveID: p.PrimitiveID, inputTessCoord: p.TessCoord,
		inputBarycentrics: pixels.Barycentrics[in.which], inputDepth: pixels.Depth, inputW: pixels.W, inputCoverage: pixels.Coverage,
	}[in.kind]
}

func (c *code) reset() {
	c.Reset()
	*c = code{
		Func: c.Func, details: append(c.details[:0], detail{}), messages: c.messages[:0],
		inputs: c.inputs[:0], literals: c.literals[:0],
	}
}

// need sets aside registers for a fixture.
func (c *code) need(fixture base, regs int) { c.fixtures[fixture] = max(c.fixtures[fixture], regs) }

var baseNames = [numBases]string{
	timesWidth: "width*", inPush: "push", inParams: "params", inLiterals: "literals", inInputs: "inputs", inQuads: "quads",
	inSamplePositions: "sample_positions", inVertexHandles: "vertex_handles", inLocalIDs: "local_ids", inLaneIDs: "lane_ids", inStaging: "staging",
	inVertexCount: "vertex_count", inControlBits: "control_bits",
}

func (c *code) String() string { return c.Print(c.describe) }

func (c *code) describe(in *mach.Inst) string {
	d := &c.details[in.Detail]
	var words []string
	if d.Pred != isa.PredNone {
		cond := d.Flag.String()
		if p := in.Src[mach.Predicate]; p != 0 {
			cond = c.RefString(p)
		}
		words = append(words, "("+strings.Repeat("!", int(d.Pred/isa.PredInvert))+cond+")")
	}
	switch {
	case d.form == formMessage:
		words = append(words, c.messages[d.operand].String())
	case d.form > formMessage:
		words = append(words, formNames[d.form])
	default:
		words = append(words, d.Operation())
	}
	for i, src := range d.Src {
		switch {
		case src.IsImm() || in.Src[i] == 0 && d.src[i] == absolute && !src.IsNull():
			words = append(words, baseNames[d.src[i]]+src.String())
		case in.Src[i] != 0:
			words = append(words, withModifiers(src, c.RefString(in.Src[i])))
		case d.src[i] != absolute:
			words = append(words, withModifiers(src, fmt.Sprintf("%s+%d", baseNames[d.src[i]], src.Address())))
		}
	}
	return strings.Join(words, " ")
}

func withModifiers(o isa.Operand, name string) string {
	if o.HasAbs() {
		name = "|" + name + "|"
	}
	if o.HasNeg() {
		name = "-" + name
	}
	return name
}
