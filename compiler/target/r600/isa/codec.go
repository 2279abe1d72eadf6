package isa

import (
	"fmt"
	"slices"
)

// A codec moves fields to or from the words of an instruction. Each kind of instruction has one
// layout method, which lists its fields for both directions.
type codec struct {
	words    [4]uint32
	decoding bool
}

// Where the later words start. No field crosses from one to the next.
const word1, word2 = 32, 64

func field[T ~uint8 | ~uint16 | ~uint32](c *codec, value *T, at, width uint) {
	if c.decoding {
		*value = T(c.words[at/32] >> (at % 32) & (1<<width - 1))
	} else {
		c.words[at/32] |= uint32(*value) & (1<<width - 1) << (at % 32)
	}
}

func (c *codec) flag(value *bool, at uint) {
	if c.decoding {
		*value = c.words[at/32]>>(at%32)&1 != 0
	} else if *value {
		c.words[at/32] |= 1 << (at % 32)
	}
}

// fixed is a field that was read to choose the layout.
func (c *codec) fixed(value uint32, at uint) { c.words[at/32] |= value << (at % 32) }

func (c *codec) swizzle(lanes []Select, at uint) {
	for i := range lanes {
		field(c, &lanes[i], at+3*uint(i), 3)
	}
}

// decode fills in an instruction's fields, and makes sure that they account for every bit.
func decode(words []uint32, name string, layout func(*codec)) error {
	if name == "" {
		return fmt.Errorf("%08X has an unknown opcode", words)
	}
	from, again := codec{decoding: true}, codec{}
	copy(from.words[:], words)
	layout(&from)
	if layout(&again); !slices.Equal(again.words[:len(words)], words) {
		return fmt.Errorf("%08X sets reserved bits of %s", words, name)
	}
	return nil
}

// A Select picks a channel, or one of the following.
type Select uint8

// The selects that are not channels.
const (
	Zero   Select = 4
	One    Select = 5 // as a float
	Masked Select = 7
)

// An Index names the register, if any, that is added to the number of a resource. It holds one value for the whole wave.
type Index uint8

// The index registers.
const (
	NoIndex Index = iota
	Index0
	Index1
)
