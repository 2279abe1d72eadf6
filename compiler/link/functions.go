package link

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// An Importer gives imported functions their bodies. It copies from the libraries only the functions
// that are reached, with the variables that those use. It keeps its memory between programs.
type Importer struct {
	program *ir.Program
	shader  *ir.Shader
	funcs   map[*ir.Func]ir.FuncID
	vars    map[*ir.Variable]ir.VarID
}

// An Error is an import that the libraries do not satisfy.
type Error string

func (e Error) Error() string { return string(e) }

// Run links each import to the first library that has its name. If partial is set, one that none has stays an import.
func (p *Importer) Run(program *ir.Program, s *ir.Shader, libraries []ir.Library, partial bool) error {
	if !slices.ContainsFunc(s.Funcs, func(f *ir.Func) bool { return f.Imported }) {
		return nil
	}
	if p.program, p.shader = program, s; p.funcs == nil {
		p.funcs, p.vars = map[*ir.Func]ir.FuncID{}, map[*ir.Variable]ir.VarID{}
	}
	defer clear(p.funcs)
	defer clear(p.vars)
	for id := 0; id < len(s.Funcs); id++ { //nolint:intrange // the list grows
		f := s.Funcs[id]
		if !f.Imported {
			continue
		}
		from, source, err := find(libraries, f.Name)
		switch {
		case err != nil:
			return err
		case source == nil && partial:
		case source == nil:
			return Error("the function " + f.Name + " is declared, but neither the module nor a library defines it")
		case source.Result != f.Result || !slices.EqualFunc(source.Params, f.Params, func(x, y ir.Param) bool { return x.Type == y.Type }):
			return Error("the function " + f.Name + " has other parameters or another result in its library")
		default:
			if err := p.copyFunc(ir.FuncID(id), from, source); err != nil {
				return err
			}
		}
	}
	return nil
}

func find(libraries []ir.Library, name string) (*ir.Shader, *ir.Func, error) {
	for _, l := range libraries {
		if s, id, err := l.Function(name); err != nil {
			return nil, nil, err
		} else if s != nil {
			return s, s.Funcs[id], nil
		}
	}
	return nil, nil, nil
}

// copyFunc fills a function with one of another shader, and brings along what that names.
func (p *Importer) copyFunc(id ir.FuncID, from *ir.Shader, source *ir.Func) (err error) {
	f := p.shader.Funcs[id]
	f.CopyFrom(source)
	p.funcs[source], p.shader.VolatileAccess = id, p.shader.VolatileAccess || from.VolatileAccess
	for v := ir.Value(1); v < f.End() && err == nil; v++ {
		switch in := f.Inst(v); in.Op {
		case ir.OpVar:
			var variable ir.VarID
			variable, err = p.variable(&from.Vars[in.Imm])
			f.SetImm(v, ir.Imm(variable))
		case ir.OpCall:
			var callee ir.FuncID
			callee, err = p.callee(from, from.Funcs[in.Imm])
			f.SetImm(v, ir.Imm(callee))
		}
	}
	return err
}

func (p *Importer) callee(from *ir.Shader, source *ir.Func) (ir.FuncID, error) {
	if id, ok := p.funcs[source]; ok {
		return id, nil
	}
	for id, f := range p.shader.Funcs {
		if source.Imported && id > 0 && f.Name == source.Name && f.Result == source.Result && slices.Equal(f.Params, source.Params) {
			return ir.FuncID(id), nil
		}
	}
	id, _ := p.shader.NewFunc(source.Name)
	return id, p.copyFunc(id, from, source)
}

// variable returns the shader's copy of a library's variable. Equal tables are one, as are the buffers for printf.
func (p *Importer) variable(source *ir.Variable) (ir.VarID, error) {
	if id, ok := p.vars[source]; ok {
		return id, nil
	}
	id, v := -1, *source
	switch {
	case v.Mode == ir.Constant:
		id = slices.IndexFunc(p.shader.Vars, func(own ir.Variable) bool {
			return own.Mode == v.Mode && own.Name == v.Name && own.Type.Elem == v.Type.Elem && v.Type.Kind == ir.Array && slices.Equal(own.Data, v.Data)
		})
	case v.Mode == ir.Storage && v.Name == ir.PrintBuffer.String():
		id = int(p.program.HiddenBuffer(p.shader, ir.PrintBuffer))
	case v.Mode != ir.Private && v.Mode != ir.Shared:
		return 0, ir.Unsupportedf("%v variables in a library", v.Mode)
	}
	if id < 0 {
		id = int(p.shader.NewVar(v))
	}
	p.vars[source] = ir.VarID(id)
	return ir.VarID(id), nil
}
