// Package target is the contract between the compiler and its back ends.
package target

import "github.com/shaderdb/shaderdb/compiler/ir"

// A Direction says which way a metric improves.
type Direction uint8

// The directions.
const (
	LowerIsBetter Direction = iota
	HigherIsBetter
	Neutral
)

// A Metric is a statistic of compiled code, under the name that Mesa's driver gives it.
type Metric struct {
	Name      string
	Direction Direction
}

// Info describes a target.
type Info struct {
	Name     string // as -t takes it
	Hardware string
	Metrics  []Metric
	// Halves says that mediump arithmetic may have only 16 bits.
	Halves bool
}

// A Binary is the code for one variant of one stage.
type Binary struct {
	Stage   ir.Stage
	Variant string // such as "SIMD16"; empty where a stage has one form
	// Label, if it is set, is what statistics call the stage and the variant together, as Mesa's driver does.
	Label string
	// Auxiliary marks a variant that runs as well as the stage's own, not in its place.
	Auxiliary bool
	Code      []byte
	Stats     []int64 // one for each of the target's metrics
	State     State
}

// State is what a driver must program for a binary to run: its registers, its
// constants and the layout of its inputs. Each target has a type of its own.
type State interface {
	// String lists the state, to head a disassembly.
	String() string
}

// A Listing prints encoded instructions, for a [Monitor].
type Listing struct {
	Code        []byte
	Disassemble func(code []byte) (string, error)
}

func (l *Listing) String() string {
	text, err := l.Disassemble(l.Code)
	if err != nil {
		return text + err.Error()
	}
	return text
}
