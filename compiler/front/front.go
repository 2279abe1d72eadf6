// Package front holds what every front end shares: the description of a program's
// sources, and the errors that point into them.
package front

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Language is a notation for shaders.
type Language uint8

// The languages.
const (
	GLSL Language = iota
	ARBAssembly
	SPIRV        // the bytes of a module, in either order
	TGSI         // text, whose first line gives its stage; it is a program by itself
	IR           // the text form of a whole program
	SerializedIR // what ir.Program.MarshalBinary writes
)

// A Source is one compilation unit. A stage may have several, which are linked.
type Source struct {
	Name     string // the file that errors name
	Line     int    // the lines of that file that come before Text
	Stage    ir.Stage
	Language Language
	Text     string

	// Entry names the entry point of a SPIR-V module. If it is empty, the first for Stage is taken.
	Entry string
	// Specializations give specialization constants other values than their defaults.
	Specializations []Specialization
	// SubgroupSize is the one that the pipeline requires of a compute shader in SPIR-V, or 0.
	SubgroupSize uint32
}

// A Specialization is the value of one specialization constant.
type Specialization struct {
	ID   uint32
	Bits uint64
}

// DefaultUnsizedLength stands in for a Program's UnsizedLength of 0.
const DefaultUnsizedLength = 64

// A Program is a set of sources that are linked together.
type Program struct {
	Sources []Source
	// Separable keeps the interface between stages as it is written, so that
	// each stage can be paired with those of other programs.
	Separable bool
	// Pipeline says that each stage is a separable program of its own, as in a program pipeline
	// object, so that stages which do not match are no error. It implies Separable.
	Pipeline bool
	// Strict refuses what the specification forbids but drivers accept for the sake of
	// shipped applications, such as an #extension directive in the middle of a shader.
	Strict bool
	// UnsizedLength is how many descriptors the pipeline's layout gives an array that a shader leaves unsized.
	UnsizedLength int
	// Include finds the files that GLSL names in #include. Without it, that is an error.
	Include Includer
	// Libraries define the functions that the sources import. The first that has a name gives it.
	Libraries []ir.Library
}

// An Error is a fault in a program's source. Line and Column count from 1, and are 0 when unknown.
type Error struct {
	File         string
	Line, Column int
	Message      string
}

// ErrorAt returns the error at the end of before, which is the text of a source up to the fault.
// Line is that of the Source.
func ErrorAt(file string, line int, before, message string) *Error {
	return &Error{file, line + 1 + strings.Count(before, "\n"), len(before) - strings.LastIndexByte(before, '\n'), message}
}

// FailAt panics with an [*Error] at an offset into the source's text. It names a character there that an editor may not show.
func (s *Source) FailAt(at int, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	if r, size := utf8.DecodeRuneInString(s.Text[at:]); size > 1 {
		message += ", at " + Quote(string(r))
	}
	panic(ErrorAt(s.Name, s.Line, s.Text[:at], message))
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
}

// Quote puts some of a source in a message. A character that may not be seen for what it is gets its code point.
func Quote(text string) string {
	if r, size := utf8.DecodeRuneInString(text); size > 1 && size == len(text) {
		return fmt.Sprintf("the character %#U", r)
	}
	return strconv.Quote(text)
}

// Recover is deferred to turn a panic with an *Error or an *ir.UnsupportedError into a result.
// Front ends leave their deep recursion that way, at the first fault. Any other panic goes on.
func Recover(err *error) {
	switch fault := recover().(type) {
	case nil:
	case *Error:
		*err = fault
	case *ir.UnsupportedError:
		*err = fault
	default:
		panic(fault)
	}
}
