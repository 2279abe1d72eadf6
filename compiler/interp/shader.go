package interp

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A shader is an [ir.Shader] with a place for every value and variable. Shaders do not
// recurse, so each function has registers of its own.
type shader struct {
	*ir.Shader
	funcs []function
	rows  int // of registers

	offsets                 []uint32 // of the Private, Shared and Constant variables, past what lowering placed
	apart                   []uint32 // the low halves of their addresses, if the shader takes any
	privateSize, sharedSize uint32
	constants               gpu.Buffer
	writesMemory            bool // that other invocations see
}

type function struct {
	*ir.Func
	registers []register // by value
	floating  []ir.Value
}

// A register holds a value in consecutive rows, one a lane. A row has a cell for each invocation.
type register struct {
	row int
	// spread masks the number of an invocation. It is zero while all the active ones share the first cell.
	spread  int
	pointee *ir.DataType
	used    bool
	reached [2]bool // whether it has been zero, and otherwise
}

const varying = -1 // as a register's spread

func prepare(source *ir.Shader) *shader {
	s := &shader{
		Shader: source, funcs: make([]function, len(source.Funcs)), offsets: make([]uint32, len(source.Vars)),
		rows:        1, // the first stands for absent arguments, and stays zero
		privateSize: ir.AlignUp(source.ScratchSize, 8), sharedSize: ir.AlignUp(source.SharedSize, 8),
		constants: slices.Clone(source.ConstantData), writesMemory: source.Stage == ir.TessControl,
	}
	referenced := make([]bool, len(source.Vars))
	for id, f := range source.Funcs {
		s.funcs[id] = s.prepareFunc(f, referenced)
	}
	for id := range source.Vars {
		if referenced[id] {
			s.offsets[id] = s.place(&source.Vars[id])
		}
	}
	if slices.ContainsFunc(source.Vars, func(v ir.Variable) bool { return v.Mode == ir.Shared && v.Flags&ir.Passed != 0 }) {
		s.sharedSize = ir.AlignUp(s.sharedSize, ir.MaxAlign)
	}
	return s
}

func (s *shader) prepareFunc(source *ir.Func, referenced []bool) function {
	f := function{Func: source, registers: make([]register, source.End())}
	for v := ir.Value(1); v < f.End(); v++ {
		in, r := f.Inst(v), &f.registers[v]
		r.row = s.rows
		s.rows += in.Type.Lanes()
		for _, arg := range f.Args(v) {
			f.registers[arg].used = true
		}
		if in.Type.IsPointer() && in.Op != ir.OpUndef {
			r.pointee = s.Pointee(source, v)
		}
		if in.Op.Is(ir.Floating) {
			f.floating = append(f.floating, v)
		}
		switch in.Op {
		case ir.OpVar:
			referenced[in.Imm] = true
		case ir.OpAddress:
			if s.apart == nil {
				s.setApart()
			}
		case ir.OpParam:
			s.rows += in.Type.Lanes() // where its next value waits
		case ir.OpStore, ir.OpCopy, ir.OpAtomic:
			s.writesMemory = s.writesMemory || isCommunal(f.Type(in.Arg(0)).Mode())
		case ir.OpStoreMem, ir.OpAtomicMem, ir.OpCopyMem:
			s.writesMemory = s.writesMemory || isCommunal(in.Imm.Access().Mode)
		case ir.OpImageStore, ir.OpImageAtomic:
			s.writesMemory = true
		}
	}
	return f
}

// isCommunal reports whether what one invocation writes to memory of a mode reaches the others.
func isCommunal(m ir.Mode) bool { return m == ir.Storage || m == ir.Shared || m >= ir.Global }

// place returns the offset at which a variable starts in its memory.
func (s *shader) place(v *ir.Variable) (offset uint32) {
	switch v.Mode {
	case ir.Private:
		offset = s.privateSize
		s.privateSize += ir.AlignUp(v.Type.Size, 8)
	case ir.Shared:
		if v.Flags&ir.Placed != 0 {
			return v.Offset
		}
		offset = s.sharedSize
		s.sharedSize += ir.AlignUp(v.Type.Size, 8)
	case ir.Constant:
		s.constants = append(s.constants, make([]byte, -len(s.constants)&7)...)
		offset = uint32(len(s.constants))
		s.constants = append(s.constants, v.Data...)
	case ir.Input, ir.Output:
		offset = wordOf(v.Slot, v.Component)
	default:
		offset = v.Offset
	}
	return offset
}
