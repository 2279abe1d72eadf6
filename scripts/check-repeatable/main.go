// Check-repeatable looks for state that leaks from one compile into another:
//
//	go run ./scripts/check-repeatable [-force-spill] PATH...
//
// One compiler takes all the programs for all targets, in a shuffled order. Each result must equal
// that of a new compiler for that target alone. The exit status is 1 if any does not.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"reflect"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/corpus"
)

var (
	forceSpill = flag.Bool("force-spill", false, "makes most shaders spill")
	everyField = cmp.Exporter(func(reflect.Type) bool { return true })
)

func main() {
	flag.Parse()
	files, err := corpus.Find(flag.Args()...)
	if err != nil {
		log.Fatal(err)
	}
	var warm compiler.Compiler
	compared, different := 0, 0
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(files)) {
		script, err := corpus.Load(files[i].Path)
		if err != nil {
			continue
		}
		program, err := script.Program()
		if err != nil {
			continue
		}
		all, err := warm.Compile(context.Background(), program, compiler.Options{ForceSpill: *forceSpill})
		if err != nil {
			continue
		}
		for _, got := range all.Targets {
			alone, err := new(compiler.Compiler).Compile(context.Background(), program, compiler.Options{Targets: []string{got.Target}, ForceSpill: *forceSpill})
			same := err == nil && equal(got, alone.Targets[0])
			if err != nil && got.Err != nil { // a program that its only target refuses has no result
				same = err.Error() == got.Err.Error()
			}
			if compared++; !same {
				different++
				fmt.Printf("%s: %s\n", files[i].Path, got.Target)
			}
		}
	}
	fmt.Printf("%d of %d results differ\n", different, compared)
	if different > 0 || compared == 0 {
		os.Exit(1)
	}
}

// equal tries the fast comparison first, for which a NaN among the constants differs from itself.
func equal(a, b compiler.TargetResult) bool {
	return reflect.DeepEqual(a, b) || cmp.Equal(a, b, everyField, cmpopts.EquateNaNs())
}
