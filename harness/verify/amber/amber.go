// Package amber runs the compute scripts of Google's Amber, in both of its notations:
// AmberScript and VkScript.
//
// A script is carried out as it is read. Its buffers live here, and each dispatch goes to a
// [Machine] with the shader's source, so one script judges the interpreter, a simulator and a
// real driver alike. Scripts that draw are unsupported.
package amber

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/harness/driver/vulkan"
)

// A Machine compiles a compute program and carries out a dispatch of it.
type Machine func(*compiler.Program, *vulkan.Dispatch) error

// A Mismatch says that a buffer does not hold what the script expects.
type Mismatch struct {
	Line    int
	Message string
}

func (m *Mismatch) Error() string { return fmt.Sprintf("line %d: %s", m.Line, m.Message) }

// Limits on a script.
const (
	maxBufferBytes = 64 << 20
	maxTotalBytes  = 512 << 20
	maxCommands    = 1 << 16 // counting repeats
	maxSets        = 32
)

// Run carries out the script that corpus.Read returned for path. The error is a [*Mismatch], a
// [*compiler.Error] for a fault in the script, a [*compiler.UnsupportedError], or the machine's.
func Run(ctx context.Context, path, text string, machine Machine) (err error) {
	defer front.Recover(&err)
	r := &runner{ctx: ctx, machine: machine, reader: reader{path: path, lines: strings.Split(text, "\n")}}
	if strings.HasPrefix(strings.TrimSpace(text), "#!amber") {
		(&amberScript{runner: r}).run()
	} else {
		(&vkScript{runner: r}).run()
	}
	if r.err == nil && r.checks == 0 {
		unsupported("an Amber script that expects nothing")
	}
	return r.err
}

// A runner holds what the two notations share. It stops at the first error.
type runner struct {
	reader
	ctx     context.Context
	machine Machine
	err     error

	commands, checks, bytes int
}

// nextCommand moves to the next line that has words, unless the run is over.
func (r *runner) nextCommand() bool {
	if r.commands++; r.commands > maxCommands {
		r.failf("the script runs more than %d commands", maxCommands)
	}
	return r.err == nil && r.nextLine()
}

// A pipeline is a shader with what is bound to it.
type pipeline struct {
	shader          *shader
	entry           string
	specializations []compiler.Specialization
	descriptors     []vulkan.Descriptor // a Size of 0 reaches to the end of the buffer
	pushConstants   *buffer
	fullSubgroups   bool
}

// bind adds a descriptor, in place of any that had its place.
func (p *pipeline) bind(d vulkan.Descriptor) {
	p.descriptors = append(slices.DeleteFunc(p.descriptors, func(old vulkan.Descriptor) bool {
		return old.Set == d.Set && old.Binding == d.Binding && old.Element >= d.Element
	}), d)
}

// dispatch reads the size of a grid, and runs a pipeline over it.
func (r *runner) dispatch(p *pipeline) {
	d := &vulkan.Dispatch{Descriptors: slices.Clone(p.descriptors), FullSubgroups: p.fullSubgroups}
	for i := range d.Groups {
		d.Groups[i] = uint32(r.below(1 << 16))
	}
	if p.shader == nil {
		r.failf("there is no compute shader to run")
	}
	if p.pushConstants != nil {
		d.PushConstants = p.pushConstants.Data
	}
	for i := range d.Descriptors {
		if b := &d.Descriptors[i]; b.Memory != nil {
			if b.Size == 0 {
				b.Size = len(b.Memory.Data) - b.Offset
			}
			if b.Size <= 0 || b.Offset+b.Size > len(b.Memory.Data) {
				r.failf("the range at binding %d of set %d is empty, or outside its buffer", b.Binding, b.Set)
			}
		}
	}
	r.err = r.machine(r.program(p), d)
}

func (r *runner) mismatchf(format string, args ...any) {
	if r.err == nil {
		r.err = &Mismatch{r.line, fmt.Sprintf(format, args...)}
	}
}

func unsupported(feature string) { panic(&compiler.UnsupportedError{Feature: feature}) }

const graphics = "Amber scripts that draw or trace rays"
