//go:build linux

package main

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
)

// An input is a file that is past a limit.
type input struct {
	name    string
	content func() string
}

func glsl(declarations, body string) string {
	return "#version 450\nout vec4 c; uniform float u;\n" + declarations + "\nvoid main() {\n" + body + "\n}\n"
}

func nested(open, middle, end string, n int) string {
	return strings.Repeat(open, n) + middle + strings.Repeat(end, n)
}

// chain joins a format for each number below n, which it gets with the next.
func chain(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+"\n", i, i+1)
	}
	return text.String()
}

const (
	deep  = 200_000
	huge  = 2 << 30
	piece = 1 << 20
)

func zeros(w io.WriteCloser) {
	for range huge / piece {
		_, _ = w.Write(make([]byte, piece)) // to memory
	}
	_ = w.Close()
}

var inputs = []input{
	{"file-size.frag", func() string { return glsl(strings.Repeat("// a comment\n", 4<<20), "") }},
	{"source-size.frag", func() string { return glsl(strings.Repeat("// a comment\n", 2<<20), "") }},
	{"decompressed.irz", func() string {
		var packed bytes.Buffer
		w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
		w.Comment = "shaderdb IR 1"
		zeros(w)
		return packed.String()
	}},
	{"decompressed.foz", func() string {
		var packed bytes.Buffer
		w, _ := zlib.NewWriterLevel(&packed, zlib.BestSpeed)
		zeros(w)
		const computePipeline, deflate = 7, 2
		header, _ := binary.Append(fmt.Appendf([]byte("\x81FOSSILIZEDB\x00\x00\x00\x06"), "%024x%016x", computePipeline, 1),
			binary.LittleEndian, []uint32{uint32(packed.Len()), deflate, 0, huge})
		return string(header) + packed.String()
	}},
	{"macro-expansion.frag", func() string {
		return glsl("#define M0 u +\n"+chain("#define M%[2]d M%[1]d M%[1]d", 60), "c = vec4(M60 u);")
	}},
	{"empty-macro-expansion.frag", func() string { return glsl("#define M0\n"+chain("#define M%[2]d M%[1]d M%[1]d", 60), "M60") }},
	{"macro-pasting.frag", func() string { return glsl("#define P(x) x ## x\n#define Q(x) P(x)", nested("Q(", "a", ")", 60)) }},
	{"macro-nesting.frag", func() string { return glsl("#define F(x) x", "c = vec4("+nested("F(", "u", ")", deep)+");") }},
	{"directive-nesting.frag", func() string { return glsl("#if "+nested("(", "1", ")", deep)+"\n#endif", "") }},
	{"parentheses.frag", func() string { return glsl("", "c = vec4("+nested("(", "u", ")", deep)+");") }},
	{"operators.frag", func() string { return glsl("", "c = vec4("+nested("- ", "u", "", deep)+");") }},
	{"long-sum.frag", func() string { return glsl("", "c = vec4("+nested("u + ", "u", "", deep)+");") }},
	{"statements.frag", func() string { return glsl("", nested("if (u > 0.0) {", "c = vec4(1);", "}", deep)) }},
	{"structs.frag", func() string {
		return glsl("struct S0 { float x; };\n"+chain("struct S%[2]d { S%[1]d x; };", 1000), "S1000 s;")
	}},
	{"array-size.frag", func() string { return glsl("", "vec4 a[1000000000]; a[int(u)] = vec4(u); c = a[1];") }},
	{"arrays-of-arrays.frag", func() string { return glsl("uniform float a[4096][4096][4096];", "c = vec4(a[1][2][int(u)]);") }},
	{"inlining.frag", func() string {
		return glsl("float f0(float x) { return sin(x); }\n"+chain("float f%[2]d(float x) { return f%[1]d(f%[1]d(x)); }", 60), "c = vec4(f60(u));")
	}},
	{"call-depth.frag", func() string {
		return glsl("float f0(float x) { return x; }\n"+chain("float f%[2]d(float x) { return f%[1]d(x); }", deep), fmt.Sprintf("c = vec4(f%d(u));", deep))
	}},
	{"assembly-length.shader_test", func() string {
		return "[fragment program]\n!!ARBfp1.0\nTEMP t;\n" + nested("ADD t, t, t;\n", "END", "", deep)
	}},
	{"nesting.tgsi", func() string { return "FRAG\n" + nested("BGNLOOP\n", "BRK\n", "ENDLOOP\n", deep) + "END" }},
	{"registers.tgsi", func() string { return "FRAG\nDCL TEMP[0..2000000000]\nEND" }},
	{"nesting.ir", func() string {
		return "shader fragment\nfunc main() {\n" + nested("loop {\n", "", "break\n}\n", 10*deep) + "}"
	}},
	{"type-nesting.ir", func() string {
		return "shader fragment\nvar @a: private " + nested("array(1 of ", "f32", ")", 10*deep) + "\nfunc main() {\n}"
	}},
	{"array-size.ir", func() string {
		return "shader fragment\nvar @a: private array(1000000000 of f32 by 4)\nfunc main() {\n%i = system_value[sample_id]\n%p = index @a, %i\n" +
			"%x: f32 = load %p\nstore_output[slot=generic0] _, _, %x\n}"
	}},
	{"nesting.spv", func() string {
		const selectionMerge, branchConditional, branch = 247, 250, 249
		const typePointer, variable, load, private, flag = 32, 59, 61, 6, firstFreeID + 2*deep
		opening, closing := []uint32{4<<16 | load, boolType, flag + 2, flag + 1}, []uint32(nil)
		for id := uint32(firstFreeID); id < firstFreeID+2*deep; id += 2 {
			opening = append(opening, 3<<16|selectionMerge, id, 0, 4<<16|branchConditional, flag+2, id+1, id, 2<<16|label, id+1)
		}
		for id := uint32(firstFreeID + 2*deep - 2); id >= firstFreeID; id -= 2 {
			closing = append(closing, 2<<16|branch, id, 2<<16|label, id)
		}
		return module([]uint32{4<<16 | typePointer, flag, private, boolType, 4<<16 | variable, flag, flag + 1, private}, append(opening, closing...))
	}},
	{"array-size.spv", func() string {
		const typeInt, constant, typeArray, typePointer, variable, private, id = 21, 43, 28, 32, 59, 6, firstFreeID
		const load, store = 61, 62
		return module([]uint32{
			4<<16 | typeInt, id, 32, 0, 4<<16 | constant, id, id + 1, 1 << 30, 4<<16 | typeArray, id + 2, id, id + 1,
			4<<16 | typePointer, id + 3, private, id + 2, 4<<16 | variable, id + 3, id + 4, private,
		}, []uint32{4<<16 | load, id + 2, id + 5, id + 4, 3<<16 | store, id + 4, id + 5})
	}},
}

const label, boolType, firstFreeID = 248, 4, 8

// module returns a compute shader in SPIR-V, with further declarations and a body.
func module(declarations, body []uint32) string {
	const main = 'm' | 'a'<<8 | 'i'<<16 | 'n'<<24
	var bytes []byte
	for _, words := range [][]uint32{
		{0x07230203, 0x10000, 0, firstFreeID + 3*deep, 0},
		{2<<16 | 17, 1, 3<<16 | 14, 0, 1},                       // capability, memory model
		{5<<16 | 15, 5, 1, main, 0, 6<<16 | 16, 1, 17, 1, 1, 1}, // entry point, workgroup size
		{2<<16 | 19, 2, 3<<16 | 33, 3, 2, 2<<16 | 20, boolType}, // types
		declarations,
		{5<<16 | 54, 2, 1, 0, 3, 2<<16 | label, 6},
		body,
		{1<<16 | 253, 1<<16 | 56},
	} {
		bytes, _ = binary.Append(bytes, binary.LittleEndian, words)
	}
	return string(bytes)
}
