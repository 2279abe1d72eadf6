// Package tgsi reads the text form of TGSI, the register-based language of Mesa's Gallium drivers.
//
// A file is one stage, with an interface that stays as it is declared. It is parsed whole, since
// how a register is stored depends on whether any instruction indexes its file, and then built one
// lane at a time. Registers have no types: they hold floats, and other types pass through as bits.
package tgsi

import (
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/internal/stdlib"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// Limits on a shader, above those of any Gallium driver.
const (
	MaxRegisters = 1 << 16 // in one file
	MaxNesting   = 256
)

// A Frontend compiles TGSI. The zero value is ready, and keeps its memory between programs.
type Frontend struct {
	parser  parser
	builder ir.Builder
}

// Compile builds the IR of a source, whose first line gives its stage.
func (f *Frontend) Compile(source *front.Source, out *ir.Program) (err error) {
	defer front.Recover(&err)
	f.parser.parse(source)
	t := translator{parser: &f.parser, program: out, b: stdlib.Builder{Builder: &f.builder}}
	t.translate()
	return nil
}
