// Package inspect compiles one program in the calling process, and shows what the compiler made of
// it. Unlike a run's workers, that lets a debugger or a panic's trace see the compiler.
package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/whole"
)

// A Compilation is one program, and what to show of it.
type Compilation struct {
	Paths     []string // linked into one program
	Entry     string
	Libraries []string
	Includes  []string // the folders where GLSL's included files may be
	Constants []compiler.Specialization
	Targets   []string // none means all
	Options   result.Options
	// Passes, if there are any, are all that runs, and the IR that they leave is printed.
	Passes []string
	Dump   []string // of [DumpChoices]
	// These name the files to write, unless they are empty.
	CodeFile, IRFile, PageFile string
}

// Run compiles the program, and prints its statistics and dumps. The error is a [*Refusal] if the
// program gives no code for some target, even if it is only unsupported.
func (c *Compilation) Run(ctx context.Context, out io.Writer) error {
	targets, err := harness.Targets(c.Targets...)
	if err := cmp.Or(err, c.check(len(targets))); err != nil {
		return err
	}
	d := &dumper{out: out, wanted: c.Dump, page: c.PageFile}
	opts := harness.CompilerOptions(c.Options, c.Targets)
	if opts.TimePasses = slices.Contains(c.Dump, "times"); len(c.Dump) > 0 || c.PageFile != "" {
		opts.Observe = d.observe
	}
	path := c.Paths[0]
	program, err := c.load()
	if err != nil {
		return refuse(path, err)
	}
	program.Include = corpus.Includer(c.Includes...)
	if len(c.Passes) > 0 {
		changed, err := new(compiler.Compiler).RunPasses(ctx, program, opts, c.Passes)
		if err != nil {
			return refuse(path, err)
		}
		_, err = fmt.Fprint(out, changed)
		return cmp.Or(err, d.writePage(path))
	}
	compiled, err := new(compiler.Compiler).Compile(ctx, program, opts)
	if err != nil {
		return cmp.Or(d.writePage(path), refuse(path, err)) // the page shows how far it came
	}
	d.flushIR()
	if err := cmp.Or(d.writePage(path), c.saveIR(ctx, program)); err != nil {
		return err
	}

	var refused []error
	p := result.Program{Name: path}
	for _, t := range compiled.Targets {
		if t.Err != nil {
			refused = append(refused, fmt.Errorf("%s: %w", t.Target, t.Err))
			continue
		}
		outcome := harness.Success(t)
		p.Outcomes = append(p.Outcomes, outcome)
		if err := cmp.Or(d.assembly(t, outcome), c.writeCode(t, outcome)); err != nil {
			return err
		}
	}
	run := result.Run{Targets: targets, Programs: []result.Program{p}}
	return cmp.Or(d.times(compiled.PassTimes), run.WriteLog(out), refuse(path, refused...))
}

// check tells a mistake in the request from a shader that fails.
func (c *Compilation) check(targets int) error {
	inputs := slices.Concat(c.Paths, c.Libraries)
	if err := cmp.Or(harness.CheckOptions(c.Options), DumpChoices().Check("dump", c.Dump...), checkInputs(inputs), checkIRFile(c.IRFile)); err != nil {
		return err
	}
	if c.CodeFile != "" && targets > 1 {
		return errors.New("-o needs a single target; name one with -t")
	}
	for _, output := range []string{c.CodeFile, c.PageFile} {
		if err := harness.CheckOutput(output, inputs...); err != nil {
			return err
		}
	}
	return nil
}

func checkInputs(paths []string) error {
	if i := slices.IndexFunc(paths, harness.IsFolder); i >= 0 {
		return fmt.Errorf("%s is a folder; `shaderdb run` compiles those", paths[i])
	}
	_, err := corpus.Find(paths...)
	return err
}

func checkIRFile(path string) error {
	if path != "" && !strings.EqualFold(filepath.Ext(path), ".irz") {
		return fmt.Errorf("%s: serialized IR is read back only from a file whose name ends in .irz", path)
	}
	return nil
}

func (c *Compilation) load() (*compiler.Program, error) {
	p, err := corpus.Link(c.Entry, c.Paths...)
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Backward(c.Libraries) {
		library, err := corpus.LoadLibrary(path)
		if err != nil {
			return nil, err
		}
		p.Libraries = slices.Insert(p.Libraries, 0, ir.Library(library)) // before libclc
	}
	for i := range p.Sources {
		p.Sources[i].Specializations = slices.Concat(c.Constants, p.Sources[i].Specializations)
	}
	return p, nil
}

func (c *Compilation) saveIR(ctx context.Context, p *compiler.Program) error {
	if c.IRFile == "" {
		return nil
	}
	optimized, err := new(compiler.Compiler).Optimize(ctx, p, harness.CompilerOptions(c.Options, nil))
	if err != nil {
		return err
	}
	return writeIR(c.IRFile, optimized)
}

func writeIR(file string, p *ir.Program) error {
	data, err := p.MarshalBinary()
	if err != nil {
		return err
	}
	return whole.WriteFile(file, data)
}

func (c *Compilation) writeCode(t compiler.TargetResult, o result.Outcome) error {
	if c.CodeFile == "" {
		return nil
	}
	for i, b := range t.Binaries {
		name := c.CodeFile
		if len(t.Binaries) > 1 {
			name = harness.CodeFile(strings.TrimSuffix(name, harness.CodeExtension(t.Target)), t.Target, o.Shaders[i].Key)
		}
		if err := whole.WriteFile(name, b.Code); err != nil {
			return err
		}
	}
	return nil
}

// Library compiles the functions that a file exports. It saves their IR in irFile, or if that is empty, prints it.
func Library(path, irFile string, out io.Writer) error {
	if err := cmp.Or(checkIRFile(irFile), checkInputs([]string{path})); err != nil {
		return err
	}
	library, err := corpus.LoadLibrary(path)
	if err != nil {
		return refuse(path, err)
	}
	functions, err := library.Program()
	if err != nil {
		return refuse(path, err)
	}
	if irFile != "" {
		return writeIR(irFile, functions)
	}
	_, err = fmt.Fprint(out, functions)
	return err
}
