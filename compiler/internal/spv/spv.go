// Package spv holds the numbers of the SPIR-V specification, and reads a module word by word.
// It knows nothing of what instructions mean, so the front end and the target share it.
package spv

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
)

// Magic is the first word of a module. Its byte order is the module's.
const Magic = 0x07230203

// The words of the header, after which the instructions start.
const (
	HeaderMagic = iota
	HeaderVersion
	HeaderGenerator
	HeaderBound
	HeaderSchema

	HeaderWords
)

// MaxBound is the specification's limit on the ids of a module.
const MaxBound = 1<<22 - 1

// Version returns the header's word for a version of SPIR-V.
func Version(major, minor uint32) uint32 { return major<<16 | minor<<8 }

// An ID names the result of an instruction. 0 is never one.
type ID = uint32

// AppendWords appends the words of a module in either byte order to words.
func AppendWords(words []uint32, module string) ([]uint32, error) {
	if len(module) < 4*HeaderWords {
		return words, errors.New("too short for a SPIR-V module")
	}
	first := len(words)
	words = slices.Grow(words, len(module)/4)[:first+len(module)/4]
	added := words[first:]
	for i := range added {
		added[i] = binary.LittleEndian.Uint32([]byte(module[4*i : 4*i+4]))
	}
	if added[HeaderMagic] == bits.ReverseBytes32(Magic) {
		for i, w := range added {
			added[i] = bits.ReverseBytes32(w)
		}
	}
	switch {
	case added[HeaderMagic] != Magic:
		return words[:first], errors.New("not a SPIR-V module: the magic number is missing")
	case len(module)%4 != 0:
		return words[:first], errors.New("the module does not end on a whole word")
	}
	return words, nil
}

// An Inst is the words of one instruction, the first of which holds its opcode and its length.
type Inst []uint32

// Head returns the first word of an instruction of the given length, which counts that word.
func Head(op Op, words int) uint32 { return uint32(words)<<16 | uint32(op) }

// At returns the instruction that starts at a word of a module, or nil if its length is impossible.
func At(words []uint32, offset int) Inst {
	end := offset + int(words[offset]>>16)
	if end == offset || end > len(words) {
		return nil
	}
	return words[offset:end:end]
}

// Op returns the opcode.
func (in Inst) Op() Op { return Op(in[0]) }

// AppendText appends the literal string that starts at words[0] to text, and returns the words after it.
func AppendText(text []byte, words []uint32) ([]byte, []uint32) {
	for i, w := range words {
		for range 4 {
			if byte(w) == 0 {
				return text, words[i+1:]
			}
			text, w = append(text, byte(w)), w>>8
		}
	}
	return text, nil
}

// AppendLiteral appends a string as the words of a literal.
func AppendLiteral(words []uint32, text string) []uint32 {
	for {
		var word [4]byte
		n := copy(word[:], text)
		words, text = append(words, binary.LittleEndian.Uint32(word[:])), text[n:]
		if n < len(word) {
			return words
		}
	}
}
