package harness

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/verify"
	"github.com/shaderdb/shaderdb/harness/verify/reduce"
)

// Reduce shrinks a file for as long as verifying it fails in the same way, for the first of the
// workload's targets on which it fails at all. It returns the smallest form so far even with an error.
// A binary file is reduced as IR text.
func Reduce(ctx context.Context, b Build, w Workload, path string) (string, error) {
	name, texts, err := textsOf(ctx, path)
	if err != nil {
		return "", err
	}
	for _, text := range texts {
		for _, target := range w.Targets {
			reduced, err := reduceFor(ctx, b, w, target, name, text)
			if !errors.Is(err, errNoFailure) {
				return reduced, err
			}
		}
	}
	return "", fmt.Errorf("%s: %w", path, errNoFailure)
}

// textsOf returns a file's text or, under another name, the IR of each program in a binary one.
func textsOf(ctx context.Context, path string) (name string, texts []string, err error) {
	text, err := corpus.Read(path)
	if err != nil || corpus.IsText(path) {
		return path, []string{text}, err
	}
	script, err := corpus.Parse(path, text)
	if err != nil {
		return "", nil, err
	}
	entries, err := script.Entries()
	for i := 0; err == nil && i < len(entries); i++ {
		var program *ir.Program
		if program, err = new(compiler.Compiler).RunPasses(ctx, entries[i].Program, compiler.Options{}, nil); err == nil {
			texts = append(texts, program.String())
		}
	}
	return path + ".ir", texts, err
}

var errNoFailure = errors.New("it does not fail with these options, so there is nothing to reduce")

func reduceFor(ctx context.Context, b Build, w Workload, target, path, text string) (string, error) {
	config := w.workerConfig(b)
	config.Log = nil
	client, _, err := verifyService.Start(ctx, config, verifySetup{Target: target, Options: b.Options})
	if err != nil {
		return "", err
	}
	defer client.Close()
	judge := func(text string) (verify.Verdict, error) {
		// An empty text would have the worker read the file.
		answers, err := client.Do(ctx, []job{{Path: path, Text: text + "\n"}})
		if err != nil {
			return verify.Verdict{}, err
		}
		return replyIn(answers[0]).Verdict, nil
	}
	last, err := judge(text)
	switch {
	case err != nil:
		return "", err
	case last.Status != verify.Failed:
		return "", errNoFailure
	case last.Culprit == compiler.Passes()[0].Name:
		return "", errors.New("even the unoptimized IR misses the expected values, and so would an empty shader: nothing can guide a reduction")
	}
	symptom, tries := last.Symptom(), 0
	w.Console.Printf("reducing for %s: %s", target, last.Reason)
	shrink := reduce.Reduce
	switch strings.ToLower(filepath.Ext(path)) {
	case ".ir":
		shrink = reduce.IR
	case ".tgsi":
		shrink = reduce.Lines
	}
	reduced, err := shrink(text, func(candidate string) (bool, error) {
		v, err := judge(candidate)
		if tries++; v.Symptom() == symptom {
			last = v
		}
		return v.Symptom() == symptom, err
	})
	w.Console.Printf("%d bytes of %d are left after %d tries: %s", len(reduced), len(text), tries, last.Reason)
	return reduced, err
}
