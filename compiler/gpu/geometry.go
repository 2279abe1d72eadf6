package gpu

import (
	"fmt"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

const (
	maxStreams = 4
	// primitiveBatch fills the widest thread.
	primitiveBatch = 32
)

// submit takes a primitive from the assembler or the tessellator. Its vertices must stay as
// they are until shadePrimitives has run.
func (p *Pipeline) submit(id uint32, vertices []*Slots) error {
	if !p.linkage.Has(ir.Geometry) {
		switch v := vertices; len(v) { // drop the adjacent vertices
		case 4:
			vertices = v[1:3]
		case 6:
			vertices = []*Slots{v[0], v[2], v[4]}
		}
		return p.finish(0, id, vertices)
	}
	shader := &p.linkage.execution[ir.Geometry]
	if want := shader.InputPrimitive.Vertices(); want != len(vertices) {
		return fmt.Errorf("the geometry shader takes primitives of %d vertices, not %d", want, len(vertices))
	}
	for invocation := range uint32(max(shader.Invocations, 1)) {
		n := len(p.primitives)
		if n == cap(p.primitives) {
			p.primitives = append(p.primitives, Primitive{})
		}
		p.primitives = p.primitives[:n+1]
		next := &p.primitives[n]
		*next = Primitive{ID: id, Invocation: invocation, In: append(next.In[:0], vertices...), Emitted: next.Emitted[:0]}
	}
	if len(p.primitives) < primitiveBatch {
		return nil
	}
	return p.shadePrimitives()
}

// shadePrimitives runs the geometry shader on what has been submitted.
func (p *Pipeline) shadePrimitives() error {
	batch := p.primitives
	if len(batch) == 0 {
		return nil
	}
	p.primitives = batch[:0]
	if err := p.executor.ShadePrimitives(&p.Env, batch); err != nil {
		return err
	}
	limit := int(p.linkage.execution[ir.Geometry].OutputVertices)
	for i := range batch {
		emitted := batch[i].Emitted
		for stream := range uint8(maxStreams) {
			if err := p.drawStream(stream, emitted[:min(len(emitted), limit)]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Pipeline) drawStream(stream uint8, emitted []EmittedVertex) error {
	p.strip = p.strip[:0]
	for i := range emitted {
		if v := &emitted[i]; v.Stream == stream {
			if p.strip = append(p.strip, &v.Out); !v.EndsStrip {
				continue
			}
			if err := p.drawStrip(stream); err != nil {
				return err
			}
		}
	}
	return p.drawStrip(stream)
}

func (p *Pipeline) drawStrip(stream uint8) error {
	topology := Points
	switch p.linkage.execution[ir.Geometry].OutputPrimitive {
	case ir.LineStrip:
		topology = LineStrip
	case ir.TriangleStrip:
		topology = TriangleStrip
	}
	strip := p.strip
	p.strip = strip[:0]
	for _, indices := range topology.assemble(len(strip), p.ProvokeFirst) {
		var storage [3]*Slots
		vertices := storage[:len(indices)]
		for i, index := range indices {
			vertices[i] = strip[index]
		}
		if err := p.finish(stream, p.provoking(vertices)[ir.SlotPrimitiveID][0], vertices); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) provoking(vertices []*Slots) *Slots {
	if p.ProvokeFirst {
		return vertices[0]
	}
	return vertices[len(vertices)-1]
}

// finish takes a point, a line or a triangle that the shaders are done with.
func (p *Pipeline) finish(stream uint8, id uint32, vertices []*Slots) error {
	p.Feedback.record(p.linkage, stream, vertices)
	if stream != 0 {
		return nil
	}
	return p.rasterize(id, vertices)
}

// Feedback is the state of transform feedback.
type Feedback struct {
	// Buffers holds the room that is left in each buffer. Recording stops when one is full.
	Buffers [4]Buffer
	// The primitives of each stream that were made, and that were recorded.
	Generated, Written [maxStreams]int
}

func (f *Feedback) record(l *Linkage, stream uint8, vertices []*Slots) {
	f.Generated[stream]++
	var strides [len(f.Buffers)]int
	for _, c := range l.captures {
		if c.Stream == stream {
			strides[c.Buffer] = int(l.captureStrides[c.Buffer])
		}
	}
	if strides == [len(f.Buffers)]int{} {
		return
	}
	for i, stride := range strides {
		if len(f.Buffers[i]) < stride*len(vertices) {
			return
		}
	}
	f.Written[stream]++
	for _, v := range vertices {
		for _, c := range l.captures {
			if c.Stream != stream {
				continue
			}
			for i, word := range v[c.Slot][c.Component:][:c.Count] {
				f.Buffers[c.Buffer].Store(c.Offset+4*uint32(i), 4, uint64(word))
			}
		}
		for i, stride := range strides {
			f.Buffers[i] = f.Buffers[i][stride:]
		}
	}
}
