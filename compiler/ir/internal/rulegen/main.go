// Rulegen compiles the algebraic rules to Go. It runs in the folder of package ir, by go generate.
package main

import (
	"log"
	"os"

	"github.com/shaderdb/shaderdb/compiler/ir/internal/rule"
)

func main() {
	code, err := rule.Compile(os.DirFS("."))
	if err == nil {
		err = os.WriteFile("rules_gen.go", code, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
