package isa

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// The sizes of an instruction, in bytes.
const (
	nativeSize  = 16
	compactSize = 8
)

// An Assembler encodes programs. It keeps its memory, so that once warm it allocates nothing.
type Assembler struct {
	offsets  []int32 // of each instruction, and of the end
	branches []int32
}

// Assemble appends the code of a program to dst, compacting every instruction that it can. It checks
// nothing: see [Validate] and [CheckHazards].
func (a *Assembler) Assemble(dst []byte, insts []Inst) []byte {
	start := len(dst)
	dst = slices.Grow(dst, len(insts)*nativeSize)
	a.offsets, a.branches = a.offsets[:0], a.branches[:0]
	for i := range insts {
		a.offsets = append(a.offsets, int32(len(dst)-start))
		if insts[i].Op.IsBranch() {
			a.branches = append(a.branches, int32(i))
		}
		dst = appendInst(dst, &insts[i])
	}
	a.offsets = append(a.offsets, int32(len(dst)-start))

	// Branches are never compacted, so encoding them again with their real targets moves nothing.
	for _, i := range a.branches {
		in, here := insts[i], a.offsets[i]
		in.JIP, in.UIP = a.offsets[in.JIP]-here, a.offsets[in.UIP]-here
		appendInst(dst[:start+int(here)], &in)
	}
	return dst
}

// Assemble is [Assembler.Assemble] for a single program.
func Assemble(dst []byte, insts []Inst) []byte { return new(Assembler).Assemble(dst, insts) }

// appendInst encodes an instruction whose targets are distances in bytes.
func appendInst(dst []byte, in *Inst) []byte {
	var t transfer
	t.inst(in)
	if word, ok := t.compact(); ok {
		return binary.LittleEndian.AppendUint64(dst, word)
	}
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, t.native[0]), t.native[1])
}

var errTruncated = errors.New("the code ends inside the instruction")

// decodeInst decodes the first instruction of code into a zero Inst, leaving its targets as distances in bytes.
func decodeInst(in *Inst, code []byte) (size int, err error) {
	if len(code) < compactSize {
		return 0, errTruncated
	}
	t := transfer{native: native{binary.LittleEndian.Uint64(code)}, decoding: true}
	switch {
	case t.get(fCompact) != 0:
		t.native, size = expand(t.native[0]), compactSize
	case len(code) < nativeSize:
		return 0, errTruncated
	default:
		t.native[1], size = binary.LittleEndian.Uint64(code[compactSize:]), nativeSize
	}
	t.inst(in)
	switch {
	case in.Op.info().format == formatInvalid:
		return 0, fmt.Errorf("unknown opcode %#x", uint8(in.Op))
	case in.ExecSize > 32 || in.SWSB.Dist > MaxDist || t.get(fDebug)|t.get(fAtomic) != 0:
		return 0, fmt.Errorf("%s has unknown control bits", in.Op)
	}
	return size, nil
}

// Decode returns the instructions of a program.
func Decode(code []byte) ([]Inst, error) {
	insts := make([]Inst, 0, len(code)/compactSize)
	offsets := make([]int32, 1, cap(insts)+1)
	for at := 0; at < len(code); {
		insts = append(insts, Inst{})
		size, err := decodeInst(&insts[len(insts)-1], code[at:])
		if err != nil {
			return nil, fmt.Errorf("byte %d: %w", at, err)
		}
		at += size
		offsets = append(offsets, int32(at))
	}
	for i := range insts {
		for _, target := range insts[i].targets() {
			index, ok := slices.BinarySearch(offsets, offsets[i]+*target)
			if !ok {
				return nil, fmt.Errorf("byte %d: %s jumps by %d bytes, to no instruction", offsets[i], insts[i].Op, *target)
			}
			*target = int32(index)
		}
	}
	return insts, nil
}

// targets returns JIP and UIP, as far as the instruction has them.
func (in *Inst) targets() []*int32 {
	if !in.Op.IsBranch() {
		return nil
	}
	return []*int32{&in.JIP, &in.UIP}[:in.Op.info().srcs]
}
