package pp

import (
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
)

func preprocess(p *Preprocessor, text string) (words string, err error) {
	defer front.Recover(&err)
	tokens := p.Run(&front.Source{Name: "s", Text: text}, lang.Options{Strict: true})
	var list []string
	for _, t := range tokens[:len(tokens)-1] {
		list = append(list, p.Spelling(t))
	}
	return strings.Join(list, " "), nil
}

func TestRun(t *testing.T) {
	var p Preprocessor
	p.Init()
	for _, c := range []struct{ name, text, want string }{
		{"operators", "a+++b<<=c^^d>=.5e-3+0x1e+2", "a ++ + b <<= c ^^ d >= .5e-3 + 0x1e + 2"},
		{"comments", "a/*\n*/b//c\\\nd\ne", "a b e"},
		{"continued name", "ab\\\r\ncd __LINE__\n__LINE__", "abcd 1 3"},
		{"old line ends", "#define A 1\rA", "1"},
		{"recursion stops", "#define A A B\n#define B A\nA", "A A"},
		{"arguments expand first", "#define F(x) [x]\n#define N 2\nF(F(N)) F (\n(a,b)) F", "[ [ 2 ] ] [ ( a , b ) ] F"},
		{"rescan takes later tokens", "#define F(x) x+G\n#define G(y) -y\nF(1)(2)", "1 + - 2"},
		{"paste", "#define N 2\n#define C(a,b) a##b\n#define X(a,b) C(a,b)\nC(v,N) X(v,N) C(,z) C(<,<)", "vN v2 z <<"},
		{"no arguments", "#define F() 1\n#define G (x)\nF() G", "1 ( x )"},
		{"conditions", "#if 0\na\n#elif 2*3 == 6 && !defined(Z)\nb\n#else\nc\n#endif", "b"},
		{"short circuit", "#if 0 && 1/0 || 1\na\n#endif", "a"},
		{"dead text is not read", "#if 0\n@ 'x # y\n#bogus\n#if $\n#else\n#endif\n#else\na\n#endif", "a"},
		{"comments hide directives", "#if 0\n/*\n#endif\n*/ // /*\n /* */ #else\na\n#endif", "a"},
		{"predefined", "#version 300 es\n__VERSION__ GL_ES GL_ARB_gpu_shader5", "300 1 GL_ARB_gpu_shader5"},
		{"line before 3.30", "#line 10 4\n__LINE__ __FILE__", "11 4"},
		{"line from 3.30", "#version 330\n#line 10\n__LINE__", "10"},

		{"unclosed if", "\n #if 1", "s:2:2: this #if has no #endif"},
		{"unclosed comment", "a /* b", "s:1:3: this comment never ends"},
		{"redefinition", "#define A 1\n#define A 1\n#define A 2", "s:3:9: macro A is already defined otherwise"},
		{"argument count", "#define F(x) x\nF(1,2)", "s:2:1: macro F takes 1 arguments, not 2"},
		{"bad paste", "#define C(a,b) a##b\nC(/,*)", `s:2:1: ## makes "/*", which is not one token`},
		{"late version", "a\n#version 120", "s:2:1: #version must come before everything else"},
		{"unknown macro in ES", "#version 100\n#if A\n#endif", "s:2:5: A is not a macro"},
		{"error", "#error no good ", "s:1:1: #error no good"},
	} {
		got, err := preprocess(&p, c.text)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestSymbolsSurviveGrowthAndTruncation(t *testing.T) {
	var s Symbols
	kept := s.Intern("kept")
	for range 2 {
		for i := range 20000 {
			if sym := s.Intern(string(rune(0x100 + i))); int(sym) != i+1 {
				t.Fatalf("text %d got symbol %d", i, sym)
			}
		}
		if s.Truncate(1); s.Intern("kept") != kept || s.Len() != 1 {
			t.Fatal("truncating lost a symbol, or kept too many")
		}
	}
}
