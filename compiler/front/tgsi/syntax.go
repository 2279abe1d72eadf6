package tgsi

import "github.com/shaderdb/shaderdb/compiler/ir"

// A file is a kind of register. Resources come in the order that ir.Program wants them.
type file uint8

const (
	samplers file = iota
	images
	constants // its registers are buffers, which the operand's dimension chooses
	buffers
	counters // likewise
	memory
	inputs
	outputs
	temporaries
	addresses
	immediates
	systemValues
	views // the types of the samplers

	numFiles
)

var fileNames = [numFiles]string{"SAMP", "IMAGE", "CONST", "BUFFER", "HWATOMIC", "MEMORY", "IN", "OUT", "TEMP", "ADDR", "IMM", "SV", "SVIEW"}

// A register is what the declarations say of one index of a file.
type register struct {
	at int // where it is declared, plus 1; 0 if it is not
	shape
	semanticIndex int
	length        int       // of a buffer of constants, in vectors
	lanes         [4]uint32 // of an immediate

	variable ir.VarID
	run      run
}

// A shape is what neighbouring registers must share to be one array.
type shape struct {
	semantic  string
	array     int
	perVertex bool
	invariant bool
	interp    ir.Interpolation
	sampling  ir.Sampling
	image     ir.ImageType
	typed     bool // image is known
}

// A run is the registers that one variable holds.
type run struct{ first, count int }

// An index is a constant, plus a lane of a register if it is indirect.
type index struct {
	constant int
	indirect bool
	file     file
	register int
	lane     int
}

// An operand is FILE[dimension][index].swizzle, or a part of that.
type operand struct {
	at               int
	file             file
	dimension, index index
	hasDimension     bool
	swizzle          [4]uint8
	mask             uint8 // the lanes that the swizzle names, for a destination
	negate, absolute bool
}

// chooser returns the index that says which register of its file an operand names.
func (o *operand) chooser() *index {
	if o.file == constants || o.file == counters {
		return &o.dimension
	}
	return &o.index
}

type instruction struct {
	at                int
	name              string
	saturate, precise bool
	operands          []operand // any destination first
	image             ir.ImageType
	offset            *operand // of a texture's texels
}
