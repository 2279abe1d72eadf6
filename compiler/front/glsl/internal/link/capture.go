package link

import (
	"cmp"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/ast"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/builtin"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/types"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// capture lays out transform feedback from the xfb qualifiers of the last stage before the rasterizer.
func (l *Linker) capture(s *Stage) {
	if !slices.ContainsFunc(s.Units, func(u *ast.Unit) bool { return u.UsesXfb }) {
		return
	}
	var ends [lang.MaxXfbBuffers]int
	var wide [lang.MaxXfbBuffers]bool
	for i := range s.outputs {
		p := &s.outputs[i]
		if !p.captured() {
			continue
		}
		c := ir.Capture{
			Slot: p.slot, Component: p.component, Offset: uint32(p.Layout.Get(types.XfbOffset, 0)),
			Buffer: uint8(p.Layout.Get(types.XfbBuffer, 0)), Stream: uint8(p.Layout.Get(types.Stream, 0)),
		}
		t, buffers := p.typ, p.owner.VertexType().Elements()
		if p.builtin != 0 {
			c.Slot = builtin.Variables[p.builtin].Slot
		}
		// Each element of an array of blocks goes to a buffer of its own.
		if !p.owner.IsBlock() {
			buffers = 1
		} else {
			t = p.owner.Type.Base().Fields[p.owner.Type.Base().Field(p.name)].Type
		}
		if int(c.Buffer)+buffers > lang.MaxXfbBuffers {
			p.owner.Failf("%s needs more than %d transform-feedback buffers", p.name, lang.MaxXfbBuffers)
		}
		for range buffers {
			next := l.captureValue(c, t, isCompact(p))
			ends[c.Buffer], wide[c.Buffer] = max(ends[c.Buffer], int(next.Offset)), wide[c.Buffer] || t.Contains(types.Wide)
			c.Slot, c.Buffer = next.Slot, c.Buffer+1
		}
	}
	l.checkCaptures(s)
	for buffer, end := range ends {
		alignment := 4
		if wide[buffer] {
			alignment = 8
		}
		stride := s.declaredStride(buffer)
		if stride < 0 {
			stride = types.AlignUp(end, alignment)
		}
		if stride < end || stride%alignment != 0 || stride > 4*lang.MaxXfbComponents {
			s.failf("the stride of transform-feedback buffer %d must be a multiple of %d, from %d to %d",
				buffer, alignment, end, 4*lang.MaxXfbComponents)
		}
		l.out.CaptureStrides[buffer] = uint32(stride)
	}
}

// captureValue records a value that starts at c, and returns the place after it.
func (l *Linker) captureValue(c ir.Capture, t *types.Type, compact bool) ir.Capture {
	c.Offset = ir.AlignUp(c.Offset, uint32(t.CaptureAlignment()))
	if t.NumParts() > 0 && !compact {
		for i := range t.NumParts() {
			c = l.captureValue(c, t.Part(i), false)
		}
		c.Offset = ir.AlignUp(c.Offset, uint32(t.CaptureAlignment()))
		return c
	}
	for left := t.CaptureBytes() / 4; left > 0; left -= 4 {
		c.Count = uint8(min(left, 4))
		l.out.Captures = append(l.out.Captures, c)
		c.Slot, c.Offset = c.Slot+1, c.Offset+4*uint32(c.Count)
	}
	return c
}

func (l *Linker) checkCaptures(s *Stage) {
	captures := l.out.Captures
	slices.SortStableFunc(captures, func(a, b ir.Capture) int {
		return cmp.Or(cmp.Compare(a.Buffer, b.Buffer), cmp.Compare(a.Offset, b.Offset))
	})
	for i := 1; i < len(captures); i++ {
		if a, b := captures[i-1], captures[i]; a.Buffer == b.Buffer && (a.Offset+4*uint32(a.Count) > b.Offset || a.Stream != b.Stream) {
			s.failf("at offset %d of transform-feedback buffer %d, outputs overlap or come from different streams", b.Offset, b.Buffer)
		}
	}
}

// declaredStride returns the xfb_stride of a buffer, or -1.
func (s *Stage) declaredStride(buffer int) int {
	stride := -1
	for _, u := range s.Units {
		if n := u.XfbStrides[buffer]; n >= 0 {
			if stride >= 0 && stride != n {
				u.Failf(-1, "the shaders disagree on the stride of transform-feedback buffer %d", buffer)
			}
			stride = n
		}
	}
	return stride
}
