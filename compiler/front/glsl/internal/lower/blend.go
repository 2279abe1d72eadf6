package lower

import "github.com/shaderdb/shaderdb/compiler/ir"

// mainThenBlend builds an entry point that calls main, and then applies the advanced blend equation,
// if one is in force, to the outputs that make up the first colour.
func (l *Lowerer) mainThenBlend() {
	s := l.stage.Shader
	l.Start(s, s.Entry())
	l.Call(l.declare(l.stage.Main))

	type part struct {
		pointer      ir.Value
		first, lanes int
	}
	var parts []part
	for id := range s.Vars {
		v := &s.Vars[id]
		if v.Mode != ir.Output || v.Slot != ir.SlotGeneric && v.Slot != ir.SlotBroadcastColor {
			continue
		}
		pointer, t := l.Var(ir.VarID(id)), v.Type
		for ; t.Kind == ir.Array; t = t.Elem {
			pointer = l.Index(pointer, l.Int(0))
		}
		if t.Value.IsFloat() {
			parts = append(parts, part{pointer, int(v.Component), t.Value.Lanes()})
		}
	}
	if parts != nil {
		zero, equation := l.Float(ir.F32, 0), l.SystemValue(ir.SysBlendEquation)
		lanes := [4]ir.Value{zero, zero, zero, l.Float(ir.F32, 1)}
		l.If(l.Binary(ir.OpINe, equation, l.Int(int(ir.BlendNone))))
		for _, p := range parts {
			color := l.Load(ir.F32.WithLanes(p.lanes), p.pointer)
			for i := range p.lanes {
				lanes[p.first+i] = l.Extract(color, i)
			}
		}
		blended := l.AdvancedBlend(l.Vec(lanes[:]...), l.Emit(ir.OpLoadTarget, ir.F32.WithLanes(4), 0), equation, s.BlendModes)
		for _, p := range parts {
			l.Store(p.pointer, l.Slice(blended, p.first, p.lanes))
		}
		l.Else()
		l.EndIf()
	}
	l.Return()
}
