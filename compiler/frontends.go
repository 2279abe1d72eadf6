package compiler

import "github.com/shaderdb/shaderdb/compiler/ir"

var frontEndPass = PassInfo{Name: "frontend", Summary: "Parses, checks and links the sources, and builds IR."}

type frontEnds struct{}

// read builds the IR of a program.
func (f *frontEnds) read(*Program, *ir.Program) error {
	return &UnsupportedError{Feature: "GLSL"}
}
