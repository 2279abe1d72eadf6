package isa

import (
	"encoding/binary"
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
)

// A codec moves fields into or out of the bits of one instruction.
type codec struct {
	bits     [2]uint64
	decoding bool
}

// part moves some bits of a value, from one of them up, to or from a place in the instruction.
func part[T ~uint8 | ~uint16](c *codec, value *T, from, at, width uint) {
	word, mask := &c.bits[at/64%2], uint64(1)<<width-1
	if c.decoding {
		*value |= T(*word>>(at%64)&mask) << from
	} else {
		*word |= uint64(*value) >> from & mask << (at % 64)
	}
}

func field[T ~uint8 | ~uint16](c *codec, value *T, at, width uint) { part(c, value, 0, at, width) }

func (c *codec) flag(value *bool, at uint) {
	n := pick.Bit[uint8](*value)
	field(c, &n, at, 1)
	*value = n != 0
}

// sourcePlaces says where the fields of each slot start. Negation and absolute value follow the swizzle.
var sourcePlaces = [3]struct{ used, reg, swizzle, index, file uint }{
	{43, 44, 54, 64, 67},
	{70, 71, 81, 91, 96},
	{99, 100, 110, 121, 124},
}

// layout is the encoding.
func (c *codec) layout(in *Inst) {
	field(c, &in.Op, 0, 6)
	part(c, &in.Op, 6, 80, 1)
	field(c, &in.Cond, 6, 5)
	c.flag(&in.Saturate, 11)
	field(c, &in.Type, 94, 2)
	part(c, &in.Type, 2, 53, 1)
	c.flag(&in.Dst.Used, 12)
	field(c, &in.Dst.Index, 13, 3)
	field(c, &in.Dst.Reg, 16, 7)
	field(c, &in.Dst.Mask, 23, 4)
	slots := len(in.Src)
	switch {
	case in.Op == Branch:
		field(c, &in.Target, 103, 15)
		slots--
	case in.Op.Info().Shape == Texture:
		field(c, &in.Sampler, 27, 5)
		field(c, &in.Texel, 35, 8)
	case in.Op != Nop && in.Op != Barrier:
		if in.Op.Info().Shape.ReachesMemory() {
			field(c, &in.Access, 39, 4)
		}
		unpacked := in.Op.Info().Shape != Image // a lane holds one value, however narrow
		field(c, &in.Round, 32, 2)
		c.flag(&unpacked, 34)
	}
	for i := range slots {
		if s, at := &in.Src[i], &sourcePlaces[i]; s.Used || c.decoding {
			c.flag(&s.Used, at.used)
			field(c, &s.Reg, at.reg, 9)
			field(c, &s.Swizzle, at.swizzle, 8)
			c.flag(&s.Neg, at.swizzle+8)
			c.flag(&s.Abs, at.swizzle+9)
			field(c, &s.Index, at.index, 3)
			field(c, &s.File, at.file, 3)
		}
	}
}

// Encode returns the bytes of a program.
func Encode(program []Inst) []byte {
	code := make([]byte, 0, Bytes*len(program))
	for i := range program {
		var c codec
		c.layout(&program[i])
		code = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(code, c.bits[0]), c.bits[1])
	}
	return code
}

// Decode returns the instructions of a program. It refuses bits whose meaning it does not know.
func Decode(code []byte) ([]Inst, error) {
	if len(code)%Bytes != 0 {
		return nil, fmt.Errorf("%d bytes are no whole number of instructions", len(code))
	}
	program := make([]Inst, len(code)/Bytes)
	for i := range program {
		in, bytes := &program[i], code[i*Bytes:]
		from := codec{bits: [2]uint64{binary.LittleEndian.Uint64(bytes), binary.LittleEndian.Uint64(bytes[8:])}, decoding: true}
		var again codec
		from.layout(in)
		again.layout(in)
		if in.Op.Info().Name == "" || in.Cond > LTZero || again.bits != from.bits {
			return nil, fmt.Errorf("instruction %d is unknown: % x", i, bytes[:Bytes])
		}
	}
	return program, nil
}
