package ir

import (
	"regexp"
	"strings"
	"testing"
)

const testHeader = "shader fragment\nvar @table: constant array(2 of i32 by 4) [data=0700000009000000]\n"

func parseFunc(t *testing.T, text string) (*Shader, *Func) {
	t.Helper()
	s := mustParse(t, testHeader+strings.ReplaceAll(text, ";", "\n")).Shader(Fragment)
	return s, s.Entry()
}

// bodyOf prints a shader's one function on a line, without its heading.
func bodyOf(s *Shader) string {
	_, text, _ := strings.Cut(s.String(), "{\n")
	return regexp.MustCompile(`\n\t*`).ReplaceAllString(strings.TrimSpace(strings.TrimSuffix(text, "}\n")), "; ")
}

// TestBuilder copies text through the builder, which the parser does not use to simplify.
func TestBuilder(t *testing.T) {
	const heading = "func main(%x: f32, %y: f32, %c: bool, %v: f32x2): f32 {"
	for _, test := range []struct {
		name, in, want string
		scalarize      bool
	}{
		{name: "folds constants", in: "%a = fadd 1.0, 2.0; %b = fmul %a, %a; return %b", want: "return 9.0"},
		{
			name: "numbers commuted operands alike", in: "%a = fadd %x, %y; %b = fadd %y, %x; %d = fdiv %a, %b; return %d",
			want: "%4 = fadd %0, %1; %5 = fdiv %4, %4; return %5",
		},
		{
			name: "keeps the stricter flags", in: "%a = fmul %x, %y !relaxed; %b = fmul %x, %y !exact; %d = fdiv %a, %b; return %d",
			want: "%4 = fmul %0, %1 !exact; %5 = fdiv %4, %4; return %5",
		},
		{
			name: "shares nothing with a closed arm", in: "%a = if %c { %s = fsin %x; yield %s } else { yield %y }; %t = fsin %x; %d = fdiv %a, %t; return %d",
			want: "%5 = if %2 {; %4 = fsin %0; yield %4; } else {; yield %1; }; %6 = fsin %0; %7 = fdiv %5, %6; return %7",
		},
		{name: "decides an if", in: "%a = if false { discard_if true; yield %x } else { yield %y }; return %a", want: "return %1"},
		{name: "selects between empty arms", in: "%a = if %c { yield %x } else { yield %y }; return %a", want: "%4 = select %2, %0, %1; return %4"},
		{
			name: "merges twin results", in: "%a, %b = if %c { %s = fsin %x; yield %s, %s } else { yield %y, %y }; %d = fdiv %a, %b; return %d",
			want: "%5 = if %2 {; %4 = fsin %0; yield %4; } else {; yield %1; }; %6 = fdiv %5, %5; return %6",
		},
		{name: "drops what follows a certain return", in: "if true { return %x }; discard_if %c; return %y", want: "return %0"},
		{name: "dissolves a straight loop", in: "%a = loop { %s = fsin %x; break %s }; return %a", want: "%4 = fsin %0; return %4"},
		{
			name: "drops a counter that only feeds itself", in: "loop %i = 0 { if %c { break }; discard_if %c; %j = iadd %i, 1; continue %j }; return %x",
			want: "loop {; if %2 {; break; }; discard_if %2; continue; }; return %0",
		},
		{name: "drops a loop that computes nothing", in: "loop { if %c { break }; continue }; return %x", want: "return %0"},
		{name: "sees through swizzles", in: "%a = vec %x, %y; %b = swizzle[yyx] %a; %d = swizzle[z] %b; return %d", want: "return %0"},
		{name: "reads a constant table", in: "%p = index @table, 1; %n: i32 = load %p; %a: f32 = i2f %n; return %a", want: "return 9.0"},
		{
			name: "scalarizes through an if", scalarize: true,
			in:   "%a = if %c { %s = fsin %v; yield %s } else { yield %v }; %d = swizzle[y] %a; return %d",
			want: "%7 = if %2 {; %4 = swizzle[y] %3; %5 = fsin %4; yield %5; } else {; %6 = swizzle[y] %3; yield %6; }; return %7",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			s, f := parseFunc(t, heading+test.in+"}")
			r := Rewriter{Builder: Builder{Scalarize: test.scalarize}}
			r.Rewrite(s, f, OpSet{}, nil)
			r.Compact(s, f)
			if err := s.ValidateFunc(f); err != nil {
				t.Fatal(err)
			}
			if got := bodyOf(s); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

// TestDivergence asks of the value that each function returns. Its %d is divergent and its %u uniform.
func TestDivergence(t *testing.T) {
	const (
		heading = "func main(): i32 { %n = system_value[sample_id]; %d = ieq %n, 0; %m = system_value[subgroup_size]; %u = ieq %m, 0;"
		count   = "%j = iadd %i, 1;"
	)
	for body, uniform := range map[string]bool{
		"%r = iadd %m, 1":                         true,
		"%r = iadd %m, %n":                        false,
		"%r = read_first %n":                      true,
		"%r = if %u { yield 1 } else { yield 2 }": true,
		"%r = if %d { yield 1 } else { yield 2 }": false,
		"%r = loop %i = 0 { if %u { break %i };" + count + "continue %j }":                                            true,
		"%r = loop %i = 0 { if %d { break %i };" + count + "continue %j }":                                            false,
		"%r = loop %i = 0 { if %d { continue %i }; if %u { break 1 }; continue 2 }":                                   false,
		"%r = loop %i = 0, %k = 0 { if %u { break %i }; continue %k, %n }":                                            false,
		"%r = loop %i = 0 { %e = ieq %i, 3; if %e { break %i }; if %d { discard_if true };" + count + "continue %j }": true,
	} {
		_, f := parseFunc(t, heading+body+"; return %r }")
		var d Divergence
		d.Compute(f)
		if got := d.IsUniform(f.Args(f.Exit(f.Body()))[0]); got != uniform {
			t.Errorf("%s: uniform is %v", body, got)
		}
	}
}
