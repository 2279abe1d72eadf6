package pp

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa"
)

type codec struct{ isa.Codec }

func field[T ~uint8 | ~uint16 | ~uint32](c *codec, value *T, width uint) {
	isa.Field(&c.Codec, value, width)
}

// choice moves a field that holds one value for true and another for false.
func (c *codec) choice(value *bool, yes, no uint32, width uint) {
	n := no
	if *value {
		n = yes
	}
	field(c, &n, width)
	*value = n == yes
}

// Words returns the length of the instruction.
func (in *Inst) Words() int {
	length := 32
	for u, n := range [NumUnits]int{34, 62, 41, 43, 30, 44, 31, 30, 41, 73, 64, 64} {
		length += n * int(in.Units>>u&1)
	}
	return (length + 31) / 32
}

// layout is the encoding.
func (c *codec) layout(in *Inst) {
	c.Fixed(uint64(in.Words()), 5)
	c.Flag(&in.Stop)
	c.Flag(&in.Sync)
	field(c, &in.Units, 12)
	field(c, &in.NextWords, 6)
	c.Flag(&in.Prefetch)
	c.Fixed(0, 6)
	for rest := in.Units; rest != 0; rest &= rest - 1 {
		switch u := Unit(bits.TrailingZeros16(uint16(rest))); u {
		case UnitVarying:
			c.varying(&in.Varying)
		case UnitSampler:
			c.sampler(&in.Sampler)
		case UnitLoad:
			c.choice(&in.Load.Stack, 3, 0, 10)
			c.access(&in.Load)
		case UnitCombine:
			c.combine(in.At(u))
		case UnitStore:
			c.store(&in.Store)
		case UnitBranch:
			c.branch(&in.Branch)
		case UnitConst0, UnitConst1:
			for lane := range 4 {
				field(c, &in.Const[u-UnitConst0][lane], 16)
			}
		default:
			c.arithmetic(in.At(u), u)
		}
	}
}

func (c *codec) lane(s *Src) {
	lane := uint8(s.Swizzle & 3)
	field(c, &lane, 2)
	s.Swizzle = Broadcast(int(lane))
}

func (c *codec) scalar(s *Src) {
	c.lane(s)
	field(c, &s.Reg, 4)
}

func (c *codec) modifiers(s *Src) {
	c.Flag(&s.Abs)
	c.Flag(&s.Neg)
}

func (c *codec) vectorDst(d *Dst) {
	field(c, &d.Reg, 4)
	field(c, &d.Mask, 4)
}

func (c *codec) scalarDst(d *Dst) {
	lane := uint8(bits.TrailingZeros8(uint8(d.Mask)) & 3)
	field(c, &lane, 2)
	field(c, &d.Reg, 4)
	d.Mask = 1 << lane
}

// opcode moves an operation, as one of the units numbers it.
func (c *codec) opcode(op *Op, u Unit, width uint) {
	column := u.Stage() - VectorMul.Stage()
	code := op.Info().codes[column]
	if field(c, &code, width); c.Decoding {
		for *op = 0; *op < NumOps && (!op.Info().Units.Has(u) || op.Info().codes[column] != code); {
			*op++
		}
	}
}

func (c *codec) varying(v *Varying) {
	if field(c, &v.Origin, 4); v.Origin.ReadsRegister() {
		c.Fixed(0, 6)
		field(c, &v.Src.Reg, 4)
		c.Flag(&v.Src.Neg)
		c.Flag(&v.Src.Abs)
		field(c, &v.Src.Swizzle, 8)
	} else {
		c.Fixed(0, 1)
		field(c, &v.Lanes, 2)
		c.Fixed(0, 3)
		field(c, &v.Src.Reg, 4)
		c.Fixed(0, 2)
		c.lane(&v.Src)
		field(c, &v.Index, 6)
	}
	c.vectorDst(&v.Dst)
	c.Fixed(0, 2)
}

func (c *codec) sampler(s *Sampler) {
	c.scalar(&s.Lod)
	c.Fixed(0, 11)
	c.Flag(&s.Explicit)
	c.Flag(&s.HasLod)
	c.Fixed(0, 5)
	c.choice(&s.Cube, 0x1f, 0, 5)
	c.Fixed(0, 1)
	field(c, &s.Index, 12)
	c.Fixed(0x39001, 20)
}

func (c *codec) access(a *Access) {
	field(c, &a.LanesLog2, 2)
	c.Fixed(0, 6)
	c.scalar(&a.Offset)
	c.Flag(&a.HasOffset)
	c.Signed(&a.Index, 16)
}

func (c *codec) arithmetic(a *ALU, u Unit) {
	for i := range a.Src {
		if s := &a.Src[i]; u.IsScalar() {
			c.scalar(s)
		} else {
			field(c, &s.Reg, 4)
			field(c, &s.Swizzle, 8)
		}
		c.modifiers(&a.Src[i])
	}
	if writes := a.Dst.Mask != 0; u.IsScalar() {
		c.scalarDst(&a.Dst)
		if c.Flag(&writes); !writes {
			a.Dst.Mask = 0
		}
	} else {
		c.vectorDst(&a.Dst)
	}
	field(c, &a.Modifier, 2)
	if c.opcode(&a.Op, u, 5); adders.Has(u) {
		c.Flag(&a.FromProduct)
	}
}

func (c *codec) combine(a *ALU) {
	multiplies := a.Op == Mul
	if c.choice(&multiplies, 3, 0, 2); multiplies {
		a.Op = Mul
		field(c, &a.Src[1].Swizzle, 8)
		field(c, &a.Src[1].Reg, 4)
	} else {
		c.opcode(&a.Op, UnitCombine, 4)
		c.Fixed(0, 8)
	}
	c.modifiers(&a.Src[0])
	if c.scalar(&a.Src[0]); multiplies {
		field(c, &a.Dst.Mask, 4)
		field(c, &a.Dst.Reg, 4)
	} else {
		field(c, &a.Modifier, 2)
		c.scalarDst(&a.Dst)
	}
}

func (c *codec) store(s *Store) {
	if c.choice(&s.ReadsTarget, 0xf, 3, 4); s.ReadsTarget {
		c.Fixed(0, 2)
		field(c, &s.Target, 4)
		c.Fixed(2, 31)
		return
	}
	s.Stack = true
	c.scalar(&s.Src)
	c.access(&s.Access)
}

func (c *codec) branch(b *Branch) {
	if c.choice(&b.Discard, 3, 0, 4); b.Discard {
		c.Fixed(0x7f000, 37)
		c.Fixed(0, 32)
		return
	}
	c.scalar(&b.Src[1])
	c.scalar(&b.Src[0])
	field(c, &b.Cond, 3)
	c.Fixed(0, 22)
	c.Signed(&b.Offset, 27)
	field(c, &b.TargetWords, 5)
}

// Encode returns the bytes of a program.
func Encode(program []Inst) []byte {
	words := 0
	for i := range program {
		words += program[i].Words()
	}
	code := make([]byte, 0, 4*words)
	for i := range program {
		var c codec
		c.layout(&program[i])
		code = c.Append(code)
	}
	return code
}

// Decode returns the instructions of a program. It refuses bits whose meaning it does not know.
func Decode(code []byte) (program []Inst, err error) {
	for len(code) > 0 {
		program = append(program, Inst{})
		last, c := program[len(program)-1:], codec{isa.Decoder(code)}
		c.layout(&last[0])
		again, known := Encode(last), true
		for _, a := range last[0].ALU {
			known = known && a.Op != NumOps
		}
		if !known || !bytes.HasPrefix(code, again) {
			return nil, fmt.Errorf("instruction %d is unknown or cut short: % x", len(program)-1, code[:min(len(code), len(again))])
		}
		code = code[len(again):]
	}
	return program, nil
}

// Starts returns the word at which each instruction starts, and then the length of the program.
func Starts(program []Inst, starts []int) []int {
	starts = append(starts[:0], 0)
	for i := range program {
		starts = append(starts, starts[i]+program[i].Words())
	}
	return starts
}
