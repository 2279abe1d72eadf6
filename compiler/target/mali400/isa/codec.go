// Package isa holds what the two instruction sets of the Mali-400 have in common. Package pp is that of
// the pixel processor, and package gp that of the vertex processor.
//
// Both pack their fields end to end, lowest bit first. Each states its layout once, as a function that
// hands every field in turn to a [Codec].
package isa

import "encoding/binary"

// MaxWords is the length of the longest instruction.
const MaxWords = 19

// A Codec moves fields into or out of the bits of one instruction.
type Codec struct {
	Decoding bool
	at       uint
	bits     [MaxWords/2 + 2]uint64
}

// Decoder returns a codec that reads the start of some code.
func Decoder(code []byte) Codec {
	c := Codec{Decoding: true}
	for i, b := range code[:min(len(code), 4*MaxWords)] {
		c.bits[i/8] |= uint64(b) << (i % 8 * 8)
	}
	return c
}

func (c *Codec) move(value uint64, width uint) uint64 {
	i, shift, mask := c.at/64, c.at%64, uint64(1)<<width-1
	if c.at += width; c.Decoding {
		return (c.bits[i]>>shift | c.bits[i+1]<<(64-shift)) & mask
	}
	c.bits[i] |= value & mask << shift
	c.bits[i+1] |= value & mask >> (64 - shift)
	return value
}

// Field moves the next field.
func Field[T ~uint8 | ~uint16 | ~uint32](c *Codec, value *T, width uint) {
	*value = T(c.move(uint64(*value), width))
}

// Signed moves a field in two's complement.
func (c *Codec) Signed(value *int32, width uint) {
	*value = int32(c.move(uint64(*value), width)) << (32 - width) >> (32 - width)
}

// Flag moves a field of one bit.
func (c *Codec) Flag(value *bool) {
	var bit uint64
	if *value {
		bit = 1
	}
	*value = c.move(bit, 1) != 0
}

// Fixed moves a field that has only one known value. Decoding does not look at it.
func (c *Codec) Fixed(value uint64, width uint) { c.move(value, width) }

// Append adds the words that have been encoded to some code.
func (c *Codec) Append(code []byte) []byte {
	for i := range (c.at + 31) / 32 {
		code = binary.LittleEndian.AppendUint32(code, uint32(c.bits[i/2]>>(i%2*32)))
	}
	return code
}
