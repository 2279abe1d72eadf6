package ir

import "slices"

// CopyFrom makes p a copy of src, in the memory that p already has. The two go on
// sharing what never changes: data types, and the contents of constant variables.
func (p *Program) CopyFrom(src *Program) {
	p.Reset()
	p.Resources = append(p.Resources, src.Resources...)
	p.Arguments = append(p.Arguments, src.Arguments...)
	p.Captures = append(p.Captures, src.Captures...)
	p.CaptureStrides, p.Separable, p.Vulkan, p.PortableOnly = src.CaptureStrides, src.Separable, src.Vulkan, src.PortableOnly
	for s := range src.Shaders() {
		p.NewShader(s.Stage).copyFrom(s)
	}
}

func (s *Shader) copyFrom(src *Shader) {
	funcs, vars, data := s.Funcs, s.Vars, s.ConstantData
	*s = *src
	s.Funcs, s.Vars, s.ConstantData = funcs, vars, data
	s.Vars = append(s.Vars, src.Vars...)
	s.ConstantData = append(s.ConstantData, src.ConstantData...)
	s.SpecConstants = slices.Clone(src.SpecConstants)
	for _, from := range src.Funcs {
		_, f := s.NewFunc(from.Name)
		f.CopyFrom(from)
	}
}

// CopyFrom makes f a copy of src, in the memory that f already has. Values keep their numbers.
func (f *Func) CopyFrom(src *Func) {
	f.Name, f.Result, f.Imported, f.present, f.form = src.Name, src.Result, src.Imported, src.present, src.form
	f.uses.forget()
	f.Params = append(f.Params[:0], src.Params...)
	f.insts = append(f.insts[:0], src.insts...)
	f.overflow = append(f.overflow[:0], src.overflow...)
}
