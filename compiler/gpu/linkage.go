package gpu

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Linkage is what the fixed stages have to know of a program. It outlives the program's IR.
type Linkage struct {
	present   [ir.NumStages]bool
	execution [ir.NumStages]ir.Execution

	// Of the last stage before the rasterizer.
	clipDistances, cullDistances      int
	writesPointSize, writesClipVertex bool
	captures                          []ir.Capture
	captureStrides                    [4]uint32

	// Of the fragment shader.
	isolated    bool // an invocation may be left out or repeated without changing anything but its own pixel
	readsTarget bool
	positional  bool    // invocations with equal inputs may give different results
	ownInterp   [2]bool // of the primary and the secondary colour
}

// NewLinkage describes a program, at any level of lowering.
func NewLinkage(p *ir.Program) *Linkage {
	l := &Linkage{captures: slices.Clone(p.Captures), captureStrides: p.CaptureStrides, isolated: true}
	var last *ir.Shader
	for s := range p.Shaders() {
		l.present[s.Stage], l.execution[s.Stage] = true, s.Execution
		if s.Stage < ir.Fragment {
			last = s
		}
	}
	if last == nil {
		l.writesClipVertex = true
	} else {
		l.clipDistances, l.cullDistances = int(last.ClipDistances), int(last.CullDistances)
		for _, v := range last.Vars {
			l.writesPointSize = l.writesPointSize || v.Mode == ir.Output && v.Slot == ir.SlotPointSize
			l.writesClipVertex = l.writesClipVertex || v.Mode == ir.Output && v.Slot == ir.SlotClipVertex
		}
	}
	if s := p.Shader(ir.Fragment); s != nil {
		for _, v := range s.Vars {
			if i := v.Slot - ir.SlotColor; v.Flags&ir.OwnInterp != 0 && i < 2 {
				l.ownInterp[i] = true
			}
		}
		for _, f := range s.Funcs {
			l.studyFragments(f)
		}
	}
	return l
}

// Has reports whether the program has a shader for a stage.
func (l *Linkage) Has(stage ir.Stage) bool { return l.present[stage] }

func (l *Linkage) studyFragments(f *ir.Func) {
	external := ir.Modes(ir.Storage, ir.Global)
	for v := range f.End() {
		switch in := f.Inst(v); in.Op {
		case ir.OpStore, ir.OpCopy, ir.OpAtomic:
			l.isolated = l.isolated && !external.Has(f.Type(in.Arg(0)).Mode())
		case ir.OpStoreMem, ir.OpAtomicMem:
			l.isolated = l.isolated && !external.Has(in.Imm.Access().Mode)
		case ir.OpImageStore, ir.OpImageAtomic,
			ir.OpBallot, ir.OpVoteAny, ir.OpVoteAll, ir.OpReadFirst, ir.OpShuffle, ir.OpReduce:
			l.isolated = false
		case ir.OpLoadTarget:
			l.isolated, l.readsTarget = false, true
		case ir.OpIsHelper:
			l.positional = true
		case ir.OpSystemValue:
			value := ir.SystemValue(in.Imm)
			l.isolated = l.isolated && value != ir.SysSubgroupInvocation
			l.positional = l.positional || !value.IsUniform() && value != ir.SysFrontFacing
		}
	}
}
