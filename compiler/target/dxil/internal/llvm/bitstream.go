package llvm

import (
	"encoding/binary"
	"errors"
	"strings"
)

// Every item of a block starts with one of these, or with the number of an abbreviation.
const (
	endBlock = iota
	enterBlock
	defineAbbreviation
	unabbreviated
	firstAbbreviation

	outerWidth = 2 // of those numbers, outside any block
	blockWidth = 3 // and in ours
)

// A field is one part of an abbreviation, which says how a record's code and operands are packed.
type field struct {
	encoding uint8
	value    uint32 // a literal, or a width
}

const (
	literalField = iota
	fixedField
	variableField
	arrayField // of the field that follows
	char6Field
)

const char6 = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"

// char6Codes holds one more than the place of each byte in char6.
var char6Codes = func() (codes [256]uint8) {
	for i := range len(char6) {
		codes[char6[i]] = uint8(i + 1)
	}
	return codes
}()

// A bitWriter appends bits, lowest first.
type bitWriter struct {
	out     []byte
	pending uint64
	count   uint // of pending bits, which is less than 32
}

func (w *bitWriter) fixed(x uint32, width uint) {
	w.pending |= uint64(x) << (w.count & 31)
	if w.count += width; w.count >= 32 {
		w.out = binary.LittleEndian.AppendUint32(w.out, uint32(w.pending))
		w.pending, w.count = w.pending>>32, w.count-32
	}
}

// chunked writes a number in pieces of a width, whose top bits say that more follow.
func (w *bitWriter) chunked(x uint64, width uint) {
	more := uint64(1) << (width - 1)
	for ; x >= more; x >>= width - 1 {
		w.fixed(uint32(x&(more-1)|more), width)
	}
	w.fixed(uint32(x), width)
}

// operand is chunked for the usual width, in one step for the usual sizes.
func (w *bitWriter) operand(x uint32) {
	switch {
	case x < 1<<5:
		w.fixed(x, 6)
	case x < 1<<10:
		w.fixed(x&31|32|x>>5<<6, 12)
	default:
		w.chunked(uint64(x), 6)
	}
}

func (w *bitWriter) align() { w.fixed(0, -w.count&31) }

// enter begins a block, and returns what leave needs.
func (w *bitWriter) enter(block uint32) (start int) {
	if block == blockModule {
		w.fixed(enterBlock, outerWidth)
	} else {
		w.fixed(enterBlock, blockWidth)
	}
	w.fixed(block|blockWidth<<8, 8+4)
	w.align()
	w.fixed(0, 32)
	return len(w.out)
}

func (w *bitWriter) leave(start int) {
	w.fixed(endBlock, blockWidth)
	w.align()
	binary.LittleEndian.PutUint32(w.out[start-4:], uint32(len(w.out)-start)/4)
}

func (w *bitWriter) define(fields ...field) {
	w.fixed(defineAbbreviation, blockWidth)
	w.chunked(uint64(len(fields)), 5)
	for _, f := range fields {
		if f.encoding == literalField {
			w.fixed(1, 1)
			w.chunked(uint64(f.value), 8)
		} else if w.fixed(uint32(f.encoding)<<1, 4); f.encoding <= variableField {
			w.chunked(uint64(f.value), 5)
		}
	}
}

// begin starts an unabbreviated record of n operands.
func (w *bitWriter) begin(code uint8, n int) {
	w.fixed(unabbreviated, blockWidth)
	w.operand(uint32(code))
	w.operand(uint32(n))
}

func (w *bitWriter) record(code uint8, operands ...uint32) {
	w.begin(code, len(operands))
	for _, x := range operands {
		w.operand(x)
	}
}

// The abbreviations of a block that has text. Each takes the record's code.
const (
	narrowText = firstAbbreviation + iota
	wideText
)

// defineText must come first in its block. Its records may have some fields before the text.
func (w *bitWriter) defineText(before ...field) {
	head := append(append(make([]field, 0, 4), field{fixedField, 5}), before...)
	w.define(append(head, field{encoding: arrayField}, field{encoding: char6Field})...)
	w.define(append(head, field{encoding: arrayField}, field{fixedField, 8})...)
}

// text writes a record of some operands and then the characters of two strings.
func (w *bitWriter) text(code uint8, text, suffix string, before ...uint32) {
	abbreviation := uint32(narrowText)
	for i := range len(text) {
		if char6Codes[text[i]] == 0 {
			abbreviation = wideText
		}
	}
	w.fixed(abbreviation|uint32(code)<<blockWidth, blockWidth+5)
	for _, x := range before {
		w.operand(x)
	}
	w.operand(uint32(len(text) + len(suffix)))
	for _, part := range [...]string{text, suffix} {
		for i := range len(part) {
			if abbreviation == narrowText {
				w.fixed(uint32(char6Codes[part[i]]-1), 6)
			} else {
				w.fixed(uint32(part[i]), 8)
			}
		}
	}
}

// A record is one that has been read. A block is given as a record too, of the code 0 and no operands, as it begins.
type record struct {
	block, code uint64
	operands    []uint64
}

func (r *record) text(first int) string {
	var text strings.Builder
	for _, c := range r.operands[first:] {
		text.WriteByte(byte(c))
	}
	return text.String()
}

var errMalformed = errors.New("the bitcode is malformed")

// A bitReader reads what a bitWriter wrote. It panics past the end of its input.
type bitReader struct {
	in      []byte
	at      int
	records []record
}

func (r *bitReader) fixed(width uint32) (x uint64) {
	for i := range width {
		x |= uint64(r.in[r.at/8]>>(r.at%8)&1) << i
		r.at++
	}
	return x
}

func (r *bitReader) chunked(width uint32) (x uint64) {
	for shift := uint32(0); ; shift += width - 1 {
		if x |= r.fixed(width-1) << shift; r.fixed(1) == 0 {
			return x
		}
	}
}

func (r *bitReader) align() { r.at = (r.at + 31) &^ 31 }

// length reads how many of something follow, each of which takes a bit at least.
func (r *bitReader) length(width uint32) uint64 {
	n := r.chunked(width)
	if n > uint64(8*len(r.in)-r.at) {
		panic(errMalformed)
	}
	return n
}

// block reads a block whose opening number has been read, with the blocks in it.
func (r *bitReader) block() {
	id, width := r.chunked(8), uint32(r.chunked(4))
	r.align()
	r.fixed(32)
	r.records = append(r.records, record{block: id})
	var abbreviations [][]field
	for {
		switch item := r.fixed(width); item {
		case endBlock:
			r.align()
			return
		case enterBlock:
			r.block()
		case defineAbbreviation:
			abbreviations = append(abbreviations, r.abbreviation())
		case unabbreviated:
			r.record(id, []field{{variableField, 6}, {encoding: arrayField}, {variableField, 6}})
		default:
			r.record(id, abbreviations[item-firstAbbreviation])
		}
	}
}

func (r *bitReader) abbreviation() []field {
	fields := make([]field, r.length(5))
	for i := range fields {
		if f := &fields[i]; r.fixed(1) != 0 {
			f.value = uint32(r.chunked(8))
		} else if f.encoding = uint8(r.fixed(3)); f.encoding <= variableField {
			f.value = uint32(r.chunked(5))
		}
	}
	return fields
}

func (r *bitReader) record(block uint64, fields []field) {
	var values []uint64
	for i, f := range fields {
		if f.encoding == arrayField {
			for range r.length(6) {
				values = append(values, r.scalar(fields[i+1]))
			}
			break
		}
		values = append(values, r.scalar(f))
	}
	r.records = append(r.records, record{block, values[0], values[1:]})
}

func (r *bitReader) scalar(f field) uint64 {
	switch f.encoding {
	case literalField:
		return uint64(f.value)
	case fixedField:
		return r.fixed(f.value)
	case variableField:
		return r.chunked(f.value)
	case char6Field:
		return uint64(char6[r.fixed(6)])
	}
	panic(errMalformed)
}
