// Package container packs a DXIL program into the file that Direct3D 12 takes.
//
// The runtime never reads bitcode. What it needs to build a pipeline is repeated in parts beside the
// program: the optional features, the signatures, and the pipeline-state validation data. The
// validator derives those again from the metadata and compares, so one [Shader] describes both.
package container

import (
	"crypto/md5"
	"encoding"
	"encoding/binary"
	"errors"
	"hash"
)

// A Stage is a kind of shader, as DXIL numbers them.
type Stage uint8

// The stages.
const (
	Pixel Stage = iota
	Vertex
	Geometry
	Hull
	Domain
	Compute
)

// A Shader is what a container says of its program.
type Shader struct {
	Stage Stage
	Minor uint32 // of the shader model, whose major version is 6
	Entry string
	Flags Flags

	Ranges                    []Range // constant buffers, samplers, read-only views and writable ones, in that order
	Inputs, Outputs, PerPatch []Element

	Threads                   [3]uint32
	WaveSize                  uint32 // or 0 for any
	InputPoints, OutputPoints uint32 // of a patch; the most vertices that a geometry shader emits
	Domain                    TessDomain
	InputPrimitive, Topology  uint32 // a hull shader has the tessellator's topology
	Streams                   uint32 // a bit for each
}

// A TessDomain is the shape that a tessellator divides.
type TessDomain uint32

// The domains.
const (
	Isolines TessDomain = iota + 1
	Triangles
	Quads
)

// The validator whose rules and layouts are followed.
const (
	ValidatorMajor = 1
	ValidatorMinor = 8
)

const (
	magic       = "DXBC"
	checkedFrom = 20 // the checksum covers all that follows it
	headerSize  = 32
	programPart = "DXIL"
	programHead = 24
)

var le = binary.LittleEndian

func appendWords(out []byte, words ...uint32) []byte {
	for _, word := range words {
		out = le.AppendUint32(out, word)
	}
	return out
}

func appendZeros(out []byte, n int) []byte { return append(out, make([]byte, n)...) }

// A Writer writes containers, and keeps its memory between them.
type Writer struct {
	out   []byte
	rows  []signatureRow
	names []placedName
	md5   hash.Hash
	tail  []byte
}

// Write returns a container, which is good until the next call, around the bitcode that program appends.
func (w *Writer) Write(s *Shader, program func([]byte) []byte) []byte {
	parts := []string{"SFI0", "ISG1", "OSG1", "PSV0", programPart}
	if len(s.PerPatch) > 0 {
		parts = []string{"SFI0", "ISG1", "OSG1", "PSG1", "PSV0", programPart}
	}
	w.out = appendWords(append(w.out[:0], magic...), 0, 0, 0, 0, 1, 0, uint32(len(parts)))
	w.out = appendZeros(w.out, 4*len(parts))
	for i, name := range parts {
		le.PutUint32(w.out[headerSize+4*i:], uint32(len(w.out)))
		w.out = appendWords(append(w.out, name...), 0)
		start := len(w.out)
		switch name {
		case "SFI0":
			w.out = le.AppendUint64(w.out, s.Flags.features())
		case "ISG1":
			w.signature(s, s.Inputs, true)
		case "OSG1":
			w.signature(s, s.Outputs, false)
		case "PSG1":
			w.signature(s, s.PerPatch, s.Stage == Domain)
		case "PSV0":
			w.out = appendValidation(w.out, s)
		case programPart:
			w.out = appendWords(w.out, uint32(s.Stage)<<16|6<<4|s.Minor, 0, le.Uint32([]byte(programPart)), 1<<8|s.Minor, 16, 0)
			w.out = program(w.out)
			le.PutUint32(w.out[start+4:], uint32(len(w.out)-start)/4)
			le.PutUint32(w.out[start+20:], uint32(len(w.out)-start-programHead))
		}
		le.PutUint32(w.out[start-4:], uint32(len(w.out)-start))
	}
	le.PutUint32(w.out[24:], uint32(len(w.out)))
	w.checksum(w.out[len(magic):], w.out[checkedFrom:])
	return w.out
}

// checksum is MD5 with another ending: the last block has the length at both its ends. So the
// padded blocks are hashed as if they were data, and the sum is the state that they leave.
func (w *Writer) checksum(sum, data []byte) {
	const block = md5.BlockSize
	if w.md5 == nil {
		w.md5 = md5.New()
	}
	size, rest := uint32(len(data)), data[len(data)&^(block-1):]
	if len(rest) < block-8 {
		w.tail = append(append(appendWords(w.tail[:0], size<<3), rest...), 0x80)
	} else {
		w.tail = append(append(w.tail[:0], rest...), 0x80)
		w.tail = appendWords(appendZeros(w.tail, block-len(w.tail)), size<<3)
	}
	w.tail = appendWords(appendZeros(w.tail, (block-4-len(w.tail))&(block-1)), size<<1|1)
	w.md5.Reset()
	w.md5.Write(data[:len(data)-len(rest)])
	w.md5.Write(w.tail)
	w.tail, _ = w.md5.(encoding.BinaryAppender).AppendBinary(w.tail[:0]) // a tag, then the four words
	for i := range 4 {
		le.PutUint32(sum[4*i:], binary.BigEndian.Uint32(w.tail[4+4*i:]))
	}
}

// Bitcode returns the program in a container, once the checksum has been checked.
func Bitcode(file []byte) ([]byte, error) {
	if len(file) < headerSize || string(file[:len(magic)]) != magic {
		return nil, errors.New("the file is no DXIL container")
	}
	var sum [md5.Size]byte
	if new(Writer).checksum(sum[:], file[checkedFrom:]); sum != [md5.Size]byte(file[len(magic):]) {
		return nil, errors.New("the container's checksum is wrong")
	}
	for i := range min(int(le.Uint32(file[headerSize-4:])), (len(file)-headerSize)/4) {
		part := file[min(int(le.Uint32(file[headerSize+4*i:])), len(file)):]
		if len(part) >= 8+programHead && string(part[:4]) == programPart {
			return part[8+programHead:], nil
		}
	}
	return nil, errors.New("the container has no program")
}
