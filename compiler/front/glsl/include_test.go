package glsl_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/glsl"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

func TestInclude(t *testing.T) {
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"src/near.h":    "\uFEFF#ifndef NEAR\r\n#define NEAR\r\n#include \"../lib/deep/a.h\"\r\nconst int near = __LINE__;\r\n#endif // no line end",
		"lib/near.h":    "const int far = 100;",
		"lib/deep/a.h":  "#pragma once\n#include \"b.h\"\n#define JOIN(x, y) x ## y\nconst int JOIN(de, ep) = 20;",
		"lib/deep/b.h":  "",
		"lib/wrong.h":   "\n  float x = y;",
		"lib/endless.h": "#include <endless.h>",
		"lib/open.h":    "#if 1",
		"lib/close.h":   "#endif",
		"lib/wide.h":    strings.Repeat("#include <deep/b.h>\n", 5000),
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	const head = "#version 450\n#extension GL_GOOGLE_include_directive : require\n"
	var f glsl.Frontend
	for text, want := range map[string]string{
		head + "#include \"near.h\" // c\n#include \"near.h\"\n#include <near.h>\n#include <deep/a.h>\nint n[near + far + deep + __LINE__ == 131 ? 1 : -1];": "",
		head + "#line 7 \"other.glsl\"\n#if 0\n#include \"absent.h\"\n#endif":                                                                                "",
		head + "#include \"wrong.h\"":              "lib/wrong.h:2:13: y is not declared (included from src/main.vert:3)",
		head + "#include <near.h>\nint n = m;":     "src/main.vert:4:9: m is not declared",
		head + "#include \"absent.h\"":             `src/main.vert:3:1: cannot include "absent.h": file does not exist`,
		head + "#include \"../../out.h\"":          "file does not exist",
		head + "#include near.h":                   `expected #include "FILE"`,
		head + "#include \"near.h":                 `expected #include "FILE"`,
		head + "#include <endless.h>":              "lib/endless.h:1:1: files include each other more than the limit of 64 deep",
		head + "#include <wide.h>":                 "more than the limit of 4096 files",
		head + "#include <open.h>\n#endif":         "lib/open.h:1:1: this #if has no #endif",
		head + "#if 1\n#include <close.h>\n#endif": "lib/close.h:1:1: #endif has no #if",
		"#version 450\n#include <near.h>":          "needs GL_GOOGLE_include_directive",
		"#version 450\nint\u00a0n;":                "U+00A0",
	} {
		source := front.Source{Name: "src/main.vert", Text: text + "\nvoid main() {}"}
		err := f.Compile(&front.Program{Sources: []front.Source{source}, Include: front.IncludeFrom(files, "lib")}, new(ir.Program))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
	if _, err := compileForVulkan(false, vs("#include <near.h>")); err == nil || !strings.Contains(err.Error(), "nowhere to look") {
		t.Errorf("with no includer: %v", err)
	}
}
