// Package memory gives GLSL's types the IR's data types, which say where each part of a value lies.
package memory

import (
	"encoding/binary"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// Types makes data types. It remembers those of aggregates until Reset, and the others for good.
type Types struct {
	matrices, aggregates map[key]*ir.DataType
	opaques              map[ir.ImageType]*ir.DataType
}

type key struct {
	t      *types.Type
	rules  types.Rules
	packed bool
}

// Reset forgets the types of the last program.
func (c *Types) Reset() {
	if c.matrices == nil {
		c.matrices, c.aggregates = map[key]*ir.DataType{}, map[key]*ir.DataType{}
		c.opaques = map[ir.ImageType]*ir.DataType{}
	}
	clear(c.aggregates)
}

// Packed returns the form of t in memory that the application never sees. An opaque value is its resource's index there.
func (c *Types) Packed(t *types.Type) *ir.DataType { return c.of(key{t: t, packed: true}, nil) }

// InBuffer returns the form of t in a buffer. The layout may give the format of an image.
func (c *Types) InBuffer(t *types.Type, rules types.Rules, l *types.Layout) *ir.DataType {
	return c.of(key{t: t, rules: rules}, l)
}

func (c *Types) of(k key, l *types.Layout) *ir.DataType {
	t, cache := k.t, c.aggregates
	switch base := t.Base(); {
	case !k.packed && (base.Kind == types.Sampler || base.Kind == types.Image):
		return c.opaque(t, l)
	case t.IsMatrix():
		cache = c.matrices
	case t.Kind < types.Struct:
		return ir.VectorOf(builtin.ValueType(t), t.Kind.IsInteger() && !t.Kind.IsSigned() || t.Kind == types.AtomicUint || t.Kind == types.Reference)
	}
	d := cache[k]
	if d == nil {
		d = c.build(k)
		cache[k] = d
	}
	return d
}

func (c *Types) opaque(t *types.Type, l *types.Layout) *ir.DataType {
	if t.Kind == types.Array {
		return ir.OpenArrayOf(c.opaque(t.Elem, l), uint32(t.Len), t.Open, 0)
	}
	image := builtin.ImageType(t, l)
	if c.opaques[image] == nil {
		c.opaques[image] = ir.OpaqueOf(image)
	}
	return c.opaques[image]
}

func (c *Types) build(k key) *ir.DataType {
	t := k.t
	if t.IsRecord() {
		return c.record(k)
	}
	var stride uint32
	if !k.packed && t.Base().Kind != types.Block {
		stride = uint32(k.rules.Stride(t))
	}
	if t.IsMatrix() {
		return ir.MatrixOf(builtin.ValueType(t), int(t.Cols), stride, k.rules.RowMajor)
	}
	k.t = t.Elem
	return ir.OpenArrayOf(c.of(k, nil), uint32(t.Len), t.Open, stride)
}

func (c *Types) record(k key) *ir.DataType {
	fields, end := make([]ir.Field, len(k.t.Fields)), 0
	for i := range fields {
		f := &k.t.Fields[i]
		fields[i] = ir.Field{Name: f.Name, Type: c.of(key{f.Type, k.rules.For(f), k.packed}, nil)}
		if !k.packed {
			offset, size, _ := k.rules.Place(f, end)
			fields[i].Offset, end = uint32(offset), offset+size
		}
	}
	switch {
	case k.packed:
		return ir.StructOf(k.t.Name, fields)
	case k.t.Kind == types.Block:
		return ir.BlockOf(k.t.Name, fields)
	}
	return ir.LaidOutStruct(k.t.Name, fields)
}

// Encode writes the first components of a list to memory as a value of type t, and returns the others.
func Encode(to []byte, t *ir.DataType, components []uint64) []uint64 {
	switch {
	case t.Kind == ir.Struct:
		for _, f := range t.Fields {
			components = Encode(to[f.Offset:], f.Type, components)
		}
		return components
	case t.Elem != nil:
		for i := range t.Len {
			components = Encode(to[i*t.Stride:], t.Elem, components)
		}
		return components
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], components[0])
	copy(to, word[:t.Size])
	return components[1:]
}
