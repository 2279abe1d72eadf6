package container

import (
	"cmp"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
)

// A Class is a kind of register for resources.
type Class uint8

// The classes.
const (
	SRV Class = iota
	UAV
	CBV
	Sampler

	NumClasses
)

// A Shape is what a view sees.
type Shape uint8

// The shapes.
const (
	Texture1D Shape = iota + 1
	Texture2D
	Texture2DMS
	Texture3D
	TextureCube
	Texture1DArray
	Texture2DArray
	Texture2DMSArray
	TextureCubeArray
	TypedBuffer
	RawBuffer
	_
	ConstantBuffer
	SamplerState
)

// Unbounded is the count of a range that reaches to the last register.
const Unbounded = 1<<32 - 1

// A Range is a run of registers that hold views of one kind.
type Range struct {
	Class                  Class
	Shape                  Shape
	Space, Register, Count uint32
	Atomics64              bool
}

// Last returns the range's highest register.
func (r *Range) Last() uint32 {
	if r.Count == Unbounded {
		return Unbounded
	}
	return r.Register + r.Count - 1
}

func has(elements []Element, semantics ...Semantic) uint32 {
	return pick.Bit[uint32](slices.ContainsFunc(elements, func(e Element) bool { return slices.Contains(semantics, e.Semantic) }))
}

// registers returns how many a stream's elements reach over.
func registers(elements []Element, stream uint8) (n uint8) {
	for i := range elements {
		if e := &elements[i]; e.Stream == stream && e.Row != Unpacked {
			n = max(n, uint8(e.Row)+e.Rows)
		}
	}
	return n
}

func (s *Shader) stageInfo() [4]uint32 {
	switch position := has(s.Outputs, Position); s.Stage {
	case Vertex:
		return [4]uint32{position}
	case Hull:
		return [4]uint32{s.InputPoints, s.OutputPoints, uint32(s.Domain), s.Topology}
	case Domain:
		return [4]uint32{s.InputPoints, position, uint32(s.Domain)}
	case Geometry:
		return [4]uint32{s.InputPrimitive, s.Topology, s.Streams, position}
	case Pixel:
		perSample := slices.ContainsFunc(s.Inputs, func(e Element) bool { return e.Semantic == SampleIndex || e.Interpolation >= LinearSample })
		return [4]uint32{has(s.Outputs, Depth, DepthLessEqual, DepthGreaterEqual) | pick.Bit[uint32](perSample)<<8}
	}
	return [4]uint32{}
}

// appendValidation appends version 3 of the pipeline-state validation part.
func appendValidation(out []byte, s *Shader) []byte {
	const infoSize, rangeSize, anyWaveSize = 52, 24, 1<<32 - 1
	inputs, perPatch := registers(s.Inputs, 0), registers(s.PerPatch, 0)
	outputs := [4]uint8{registers(s.Outputs, 0), registers(s.Outputs, 1), registers(s.Outputs, 2), registers(s.Outputs, 3)}
	info, either := s.stageInfo(), uint32(perPatch)
	if s.Stage == Geometry {
		either = s.OutputPoints
	}
	out = appendWords(out, infoSize, info[0], info[1], info[2], info[3], s.WaveSize, cmp.Or(s.WaveSize, anyWaveSize), uint32(s.Stage)|either<<16)
	out = append(append(out, uint8(len(s.Inputs)), uint8(len(s.Outputs)), uint8(len(s.PerPatch)), inputs), outputs[:]...)
	const entryName = 1 // in the strings, after the empty one
	out = appendWords(out, s.Threads[0], s.Threads[1], s.Threads[2], entryName, uint32(len(s.Ranges)))
	if len(s.Ranges) > 0 {
		out = appendWords(out, rangeSize)
	}
	for i := range s.Ranges {
		r := &s.Ranges[i]
		kind := [...]uint32{Sampler: 1, CBV: 2, SRV: 3, UAV: 6}[r.Class] + pick.Bit[uint32](r.Shape == RawBuffer)
		out = appendWords(out, kind, r.Space, r.Register, r.Last(), uint32(r.Shape), pick.Bit[uint32](r.Atomics64))
	}
	out = appendElements(out, s)

	// Tables say which outputs depend on which inputs. They serve view instancing alone, which is not used.
	table := func(from, to uint8) int { return 16 * int(from) * ((int(to) + 7) / 8) }
	for _, to := range outputs {
		out = appendZeros(out, table(inputs, to))
	}
	if s.Stage == Hull {
		return appendZeros(out, table(inputs, perPatch))
	}
	return appendZeros(out, table(perPatch, outputs[0]))
}

// appendElements appends a table of strings, one of indices, and the elements that point into them.
func appendElements(out []byte, s *Shader) []byte {
	const elementSize, packed = 16, 0x40
	each := func(visit func(e *Element)) {
		for _, elements := range [...][]Element{s.Inputs, s.Outputs, s.PerPatch} {
			for i := range elements {
				visit(&elements[i])
			}
		}
	}
	table := func(unit int, fill func()) {
		out = appendWords(out, 0)
		start := len(out)
		fill()
		out = appendZeros(out, -len(out)&3)
		le.PutUint32(out[start-4:], uint32((len(out)-start)/unit))
	}
	table(1, func() {
		out = append(append(append(out, 0), s.Entry...), 0)
		each(func(e *Element) {
			if e.Semantic == Arbitrary {
				out = append(append(out, e.Name...), 0)
			}
		})
	})
	table(4, func() {
		each(func(e *Element) {
			for row := range e.Rows {
				out = appendWords(out, uint32(e.Index+row))
			}
		})
	})
	if len(s.Inputs)+len(s.Outputs)+len(s.PerPatch) > 0 {
		out = appendWords(out, elementSize)
	}
	nextName, nextIndex := uint32(len(s.Entry)+2), uint32(0)
	each(func(e *Element) {
		var name uint32
		if e.Semantic == Arbitrary {
			name, nextName = nextName, nextName+uint32(len(e.Name))+1
		}
		row, columns := uint8(0), e.Columns
		if e.Row != Unpacked {
			row, columns = uint8(e.Row), columns|e.Column<<4|packed
		}
		out = append(appendWords(out, name, nextIndex), e.Rows, row, columns, uint8(e.Semantic),
			e.Type.inSignature(), uint8(e.Interpolation), e.Indexed|e.Stream<<4, 0)
		nextIndex += uint32(e.Rows)
	})
	return out
}
