package gp

import (
	"bytes"
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa"
)

// layout is the encoding.
func layout(c *isa.Codec, in *Inst) {
	operands := func(first Unit) {
		for i := range Unit(4) {
			isa.Field(c, &in.Src[first+i/2][i%2], 5)
		}
	}
	operands(Mul0)
	c.Flag(&in.Neg[Mul0][0])
	c.Flag(&in.Neg[Mul1][0])
	operands(Add0)
	for i := range 4 {
		c.Flag(&in.Neg[i/2][i%2])
	}
	isa.Field(c, &in.Row, 9)
	isa.Field(c, &in.Offset, 3)
	isa.Field(c, &in.Port[0], 4)
	c.Flag(&in.Attribute)
	isa.Field(c, &in.Port[1], 4)
	c.Flag(&in.Stores[0].Temporary)
	c.Flag(&in.Stores[1].Temporary)
	c.Flag(&in.Branch)
	low := in.Branch && in.Target < 256
	c.Flag(&low)
	for i := range 4 {
		isa.Field(c, &in.Stores[i/2].From[i%2], 3)
	}
	isa.Field(c, &in.AddOp, 3)
	isa.Field(c, &in.ComplexOp, 4)
	for i := range in.Stores {
		isa.Field(c, &in.Stores[i].Index, 4)
		c.Flag(&in.Stores[i].Varying)
	}
	isa.Field(c, &in.MulOp, 3)
	isa.Field(c, &in.PassOp, 3)
	isa.Field(c, &in.Src[Complex][0], 5)
	isa.Field(c, &in.Src[Pass][0], 5)
	isa.Field(c, &in.Mode, 4)
	if isa.Field(c, &in.Target, 8); in.Branch && !low {
		in.Target |= 256
	}
}

// Encode returns the bytes of a program.
func Encode(program []Inst) []byte {
	code := make([]byte, 0, Bytes*len(program))
	for i := range program {
		var c isa.Codec
		layout(&c, &program[i])
		code = c.Append(code)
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
		in, own := &program[i], code[i*Bytes:][:Bytes]
		c := isa.Decoder(own)
		*in = Nop()
		layout(&c, in)
		if !in.isKnown() || !bytes.Equal(Encode(program[i:i+1]), own) {
			return nil, fmt.Errorf("instruction %d is unknown: % x", i, own)
		}
	}
	return program, nil
}

func (in *Inst) isKnown() bool {
	return addNames[in.AddOp] != "" && mulNames[in.MulOp] != "" && passNames[in.PassOp] != "" &&
		(complexNames[in.ComplexOp] != "" || !in.Makes(Complex)) && (in.Offset == Direct || in.Offset-1 < NumAddresses)
}
