package compiler_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func ExampleCompile() {
	program := &compiler.Program{Sources: []compiler.Source{
		{Name: "quad.vert", Stage: ir.Vertex, Text: `#version 330
			in vec2 corner;
			out vec2 uv;
			void main() { uv = corner; gl_Position = vec4(corner * 2.0 - 1.0, 0.0, 1.0); }`},
		{Name: "quad.frag", Stage: ir.Fragment, Text: `#version 330
			uniform sampler2D image;
			in vec2 uv;
			out vec4 color;
			void main() { color = texture(image, uv); }`},
	}}
	result, err := compiler.Compile(context.Background(), program, compiler.Options{Targets: []string{"xe"}})
	if err != nil {
		log.Fatal(err)
	}
	xe := result.Targets[0]
	if xe.Err != nil {
		log.Fatal(xe.Err)
	}
	for _, binary := range xe.Binaries {
		fmt.Println(binary.Stage, binary.Variant, len(binary.Code) > 0)
	}
	// Output:
	// vertex SIMD8 true
	// fragment SIMD8 true
	// fragment SIMD16 true
}

// A binary's statistics are in the order of its target's metrics.
func ExampleTargets() {
	program := &compiler.Program{Sources: []compiler.Source{
		{Name: "red.frag", Stage: ir.Fragment, Text: "void main() { gl_FragColor = vec4(1, 0, 0, 1); }"},
	}}
	xe := compiler.Targets()[0]
	result, err := compiler.Compile(context.Background(), program, compiler.Options{Targets: []string{xe.Name}})
	if err != nil {
		log.Fatal(err)
	}
	binary := result.Targets[0].Binaries[0]
	for i, metric := range xe.Metrics[:2] {
		fmt.Println(metric.Name, binary.Stats[i])
	}
	// Output:
	// inst 5
	// loops 0
}

func ExampleError() {
	program := &compiler.Program{Sources: []compiler.Source{
		{Name: "typo.frag", Stage: ir.Fragment, Text: "void main() {\n  gl_FragColor = colour;\n}"},
	}}
	_, err := compiler.Compile(context.Background(), program, compiler.Options{})
	if fault, ok := errors.AsType[*compiler.Error](err); ok {
		fmt.Println(fault.File, fault.Line, fault.Column)
	}
	// Output: typo.frag 2 18
}
