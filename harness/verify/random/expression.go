package random

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// Expressions grow from templates. For a result of some type, these stand for operands:
//
//	$T  another of that type      $C  a constant of that type     $1 $2  the first or second operand again
//	$B $I $U $F  as many booleans, ints, uints or floats          $E  as many floats that are exact
//	$?  a condition               $S  a scalar of the same base   $N  an int
//	$k  a shift count             $w  half of one                 $D  a constant divisor
//	$n  a nudge: a fraction that no other value is likely to tie with
//	$t $i $u $f  the names of the types of $T, $I, $U and $F
//
// A prefix such as "3:" keeps a template to results of that length, and "v:" to vectors.
var (
	integerTemplates = []string{
		"($T + $T)", "($T + $T)", "($T - $T)", "($T * $T)", "($T & $T)", "($T | $T)", "($T ^ $T)", "(~$T)", "(-$T)",
		"($T + $C)", "($C - $T)", "($T * $C)", "($T & $C)", "($T | $C)", "($T ^ $C)", "($T * $S)", "($T * $T + $T)",
		"(($T + $T) - $1)", "(($T | $T) & $1)", "(($T ^ $T) ^ $1)", "(($T + $C) * $C)", "(($T & $C) | ($1 & $C))",
		"($T << $k)", "($T >> $k)", "(($T << $k) >> $k)", "(($T >> $k) & $C)", "(($T >> $k) >> $k)", "(($T << $k) << $k)",
		"($T << ($I & 31))", "($T >> ($U & 31u))", "(($T & $t(255)) * ($T & $t(65535)))",
		"min($T, $T)", "max($T, $T)", "min(max($T, $C), $C)", "max(max($T, $C), $C)",
		"1:($T < $T ? $1 : $2)", "1:($T >= $T ? $1 : $2)", "1:($T == $T ? $2 : $C)", "(($T + $T) - $2)", "(-($T + $C) + $C)", "(($T << $k) * $C)",
		"(~$T & ~$T)", "(~$T | $1)", "(($T & $T) | $2)", "min($T & $C, $C)", "(($T << $k) | ($T >> $k))", "(($T << $k) >> $2)", "(($T >> $k) << $2)",
		"($T / $D)", "($T / (($T & $t(65535)) | $t(1)))",
		"bitfieldExtract($T, $w, $w)", "bitfieldExtract($T, $N & 15, $N & 15)", "bitfieldInsert($T, $T, $w, $w)",
		"bitfieldInsert($T, $T, $N & 15, $N & 15)", "bitfieldReverse($T)", "$t(bitCount($T))", "$t(findLSB($T))", "$t(findMSB($T))",
		"$t($B)", "(-$t($B))", "($? ? $T : $T)", "($? ? $C : $C)", "mix($T, $T, $B)",
	}
	templates = [...][]string{
		signed: slices.Concat(integerTemplates, []string{
			"$t($U)", "$t($U)", "abs($T)", "sign($T)", "($T / -$D)", "($T / ~(($T & 255) | 1))", "(($T & 0x7fffffff) % $D)",
			"$t($E)", "$t(floor($E))", "$t(clamp($F, -4.0, 4.0) * 3.0 + $n)",
			"1:words.length()", "2:textureSize(picture, 0)", "3:heads[$N & 3]", "4:imageLoad(chart, ivec2($N & 15, $N & 7))",
		}),
		unsigned: slices.Concat(integerTemplates, []string{
			"$t($I)", "$t($I)", "($T % $D)", "($T / max($T, 1u))", "($T % max($T, 1u))", "$t(abs($E))", "floatBitsToUint(abs($E) + 1.0)",
			"1:packHalf2x16(vec2($E, $E) + 0.125)", "4:texelFetch(table, ivec2($N & 15, $N & 7), 0)",
			"1:words[$N & 255]", "1:words[$w]", "2:uvec2(words[$k], words[$1 + 1])", "1:packUnorm4x8(vec4($E, $E, $E, $E) * 0.2)",
			"4:texelFetchOffset(table, ivec2($N & 7, 3), 0, ivec2(2, -1))",
		}),
		float: {
			"($T + $T)", "($T + $T)", "($T - $T)", "($T * $T)", "($T * $T)", "($T * $T + $T)", "($T - $T * $T)", "fma($T, $T, $T)",
			"($T + $C)", "($C - $T)", "($T * $C)", "($T * $S)", "($T * $1)", "(($T + $C) * $C)", "(($T * $C) * $C)", "($T * $C + $1)",
			"(-$T)", "abs($T)", "(-abs($T))", "min($T, $T)", "max($T, $T)", "clamp($T, 0.0, 1.0)", "min(max($T, $C), $C)", "max($T, -$1)",
			"mix($T, $T, $T)", "mix($T, $T, $S)", "mix($C, $T, $t($B))", "mix($T, $T, $B)", "($? ? $T : $T)", "($? ? $C : $C)", "($T * $t($B))",
			"1:($T < $T + $n ? $1 : $2)", "1:($E < $E ? $1 : $2)", "1:($E >= 0.0 ? $1 : -$1)", "(($T - $T) + $2)", "($T * $C + $1 * $C)", "($T * $T + $1 * $T)",
			"clamp(max($T, $C), 0.0, 1.0)", "max(min($T, $C), $C)", "(-min($T, $T))", "mix($T, $C, $T)", "mix($T, $1, $T)", "($E - fract($1))", "(sign($E) * $1)",
			"(1.0 / exp2(min($T, 2.0)))", "log2(exp2(min($T, 2.0)))", "pow(min(abs($T), 1.0) + 0.6, $t($w - 4) * 0.5)", "cos(-$T)", "max($t($B), $t($B))", "$t($i($E))",
			"($T / (abs($T) + 0.5))", "($T / $D)", "sqrt(abs($T) + 0.1)", "inversesqrt(abs($T) + 0.3)", "(1.0 / sqrt(abs($T) + 0.3))",
			"exp2(min($T, 2.0))", "log2(abs($T) + 0.2)", "pow(abs($T) + 0.3, clamp($T, -1.0, 1.5))", "pow(abs($T) + 0.1, $C)", "sin($T)", "cos($T)",
			"floor($T + $n)", "ceil($T + $n)", "trunc($T + $n)", "fract($T + $n)", "sign($T + $n)", "mod($T + $n, $D)",
			"roundEven($E)", "floor($E)", "ceil($E)", "fract($E)", "sign($E)", "step($E, $E)", "step($n, $T)", "smoothstep(-1.0, 2.0, $T)",
			"$E", "($f($I) * 1e-9)", "($f($U) * 1e-9)", "$t($B)", "ldexp($T, ($I & 3) - 2)",
			"v:$t(dot($T, $T))", "v:$t(length(abs($T) + 0.1))", "v:normalize(abs($T) + 0.2)", "3:cross($T, $T)", "2:(mat2($T, $T) * $T)",
			"4:textureLod(picture, vec2($S, $S), $S)", "4:textureLodOffset(picture, vec2($S, $S), 0.0, ivec2(-3, 2))",
			"4:textureGrad(picture, vec2($S, $S), vec2($S, 0.1) * 0.2, vec2(0.1, $S) * 0.1)", "4:textureGather(picture, vec2($S, $S) + $n, 1)",
			"4:textureLod(layers, vec3($S, $S, $S + $n), 0.0)", "4:textureLod(volume, vec3($S, $S, $S), 1.0)", "4:textureLod(sky, vec3($S, $S, $n), 0.0)",
			"1:textureLod(shade, vec3($S, $S, $S * 0.2 + $n), 0.0)", "4:textureLod(album[page % 3u], vec2($S, $S), 0.0)",
			"4:unpackUnorm4x8(uint($N))", "2:unpackSnorm2x16(uint($N))", "2:unpackHalf2x16(uint($N) & 0xbbffbbffu | 0x20002000u)",
		},
		boolean: {
			"1:($I < $I)", "1:($I >= $I)", "1:($U < $U)", "1:($U <= $U)", "1:($I > $w)", "1:($I < 0)", "1:(($I & 3) == ($I & 3))", "1:(($U & 1u) != 0u)",
			"1:(($I & 7) <= ($I & 7))", "1:($I != 0)", "1:($I == $w)", "1:($F < $n)", "1:($F >= $F + $n)", "1:($E <= $E)", "1:($E == $E)", "1:($E > 0.0)",
			"1:($T && $T)", "1:($T || $T)", "1:($T ^^ $T)", "1:(!$T)", "1:(!($E < $E))", "1:($T == $T)", "1:($T ? $T : $T)", "1:bool($I & 1)",
			"1:($F + $f($w) * 0.25 < 1.0 + $n)", "1:($F * -2.0 >= $n)", "1:(-$E < -$E)", "1:(abs($E) > 0.0)", "1:($E < 0.5 && $1 < 1.5)", "1:($E >= 0.5 || $1 >= -1.0)",
			"1:($I + $k == $k)", "1:(($I & 65535) < $i(0x9000))", "1:(($T ? $w : $w) < $w)", "1:($f($T) == $f($T))", "1:($T ? $T : false)", "1:($T ? true : $T)",
			"1:any(bvec2($T, $T))", "1:all(bvec3($T, $T, $T))",
			"v:lessThan($I, $I)", "v:greaterThanEqual($U, $U)", "v:equal($I & 1, $I & 1)", "v:lessThanEqual($E, $E)",
			"v:greaterThan($F, $f($n))", "v:not($T)", "v:notEqual($T, $T)", "v:$t($I & 2)",
		},
	}
	exactTemplates = []string{"$t(($I & 7) - 3)", "($t($I >> 27) * 0.25)", "($t($U & 15u) * 0.5 - 2.0)"}
)

var (
	edgeIntegers = []int64{
		0, 0, 1, 1, 2, 3, 4, 5, 7, 8, 16, 31, 32, 255, 256, -1, -1, -2, -8, 0x7fff, 0x8000, -0x8000, 0xffff, 0x10000, 0xff00,
		0x00ffffff, 0x55555555, math.MaxInt32, math.MinInt32,
	}
	roundFloats = []string{"0.0", "0.0", "1.0", "1.0", "(-1.0)", "2.0", "0.5", "(-0.5)", "0.25", "3.0", "0.7", "(-1.3)"}
	divisors    = []int{1, 2, 3, 4, 5, 6, 7, 10, 16, 100, 641, 4096, 65537, 1 << 30}
)

// An expression is being written with leaves from a scope.
type expression struct {
	*generator
	leaves []variable
}

// value returns an expression of any type.
func (g *generator) value(t *typ) string {
	return g.remember(t, expression{g, g.scope}.of(t, g.operators))
}

// remember offers an expression to the code after it, which gives the compiler values to reuse or to move.
func (g *generator) remember(t *typ, text string) string {
	if len(text) < 80 {
		g.recent = append(slices.Clip(g.recent), variable{name: text, t: t})
	}
	return text
}

// condition returns a boolean expression, which is sometimes the same in all invocations.
func (g *generator) condition() string {
	return g.remember(scalar(boolean), g.deciding().of(scalar(boolean), 1+g.IntN(2)))
}

func (g *generator) deciding() expression {
	if g.chance(g.uniformity) {
		return expression{g, slices.DeleteFunc(slices.Clone(g.scope), func(v variable) bool { return !v.uniform })}
	}
	return expression{g, g.scope}
}

func (e expression) of(t *typ, depth int) string {
	if !t.isVector() {
		return e.aggregate(t, min(depth, 1))
	}
	switch kind := e.IntN(11); {
	case depth <= 0 || kind == 0:
		return e.leaf(t)
	case kind == 1:
		if v, ok := e.choose(e.recent, func(v variable) bool { return v.t.name == t.name }); ok {
			return v.name
		}
	case kind == 2 && t.length > 1:
		head := 1 + e.IntN(t.length-1)
		return fmt.Sprintf("%s(%s, %s)", t.name, e.of(vector(t.base, head), depth-1), e.of(vector(t.base, t.length-head), depth-1))
	case kind == 3:
		if f := e.callable(func(f *function) bool { return f.pure && f.result.name == t.name }); f != nil {
			return e.call(f)
		}
	}
	for {
		template := pick(e.generator, templates[t.base]...)
		if template[1] != ':' {
			return e.expand(template, t, depth-1)
		}
		if int(template[0]-'0') == t.length || template[0] == 'v' && t.length > 1 {
			return e.expand(template[2:], t, depth-1)
		}
	}
}

func (e expression) expand(template string, t *typ, depth int) string {
	var text strings.Builder
	var operands []string
	for {
		literal, rest, found := strings.Cut(template, "$")
		if text.WriteString(literal); !found {
			return text.String()
		}
		if rest[0] == '1' || rest[0] == '2' {
			text.WriteString(operands[rest[0]-'1'])
		} else {
			operands = append(operands, e.operand(rest[0], t, depth))
			text.WriteString(operands[len(operands)-1])
		}
		template = rest[1:]
	}
}

func (e expression) operand(code byte, t *typ, depth int) string {
	like := func(letter byte) *typ { return vector(base(strings.IndexByte("biuf", letter|0x20)), t.length) }
	switch code {
	case 'T':
		return e.of(t, depth)
	case 'B', 'I', 'U', 'F':
		return e.of(like(code), depth)
	case 'E':
		return e.expand(pick(e.generator, exactTemplates...), vector(float, t.length), depth-1)
	case '?':
		return e.of(scalar(boolean), max(depth, 1))
	case 'S':
		return e.of(scalar(t.base), depth)
	case 'N':
		return e.of(scalar(signed), depth)
	case 'C':
		return e.constant(t)
	case 'D':
		return fmt.Sprintf("%s(%d)", t.name, pick(e.generator, divisors...))
	case 'n':
		return fmt.Sprintf("0.3%03d7", e.IntN(1000))
	case 'k':
		return fmt.Sprint(pick(e.generator, 0, 1, 8, 16, 24, 31, e.IntN(32), e.IntN(32)))
	case 'w':
		return fmt.Sprint(pick(e.generator, 0, 8, 16, e.IntN(17), e.IntN(17)))
	case 't':
		return t.name
	}
	return like(code).name
}

func (g *generator) constant(t *typ) string {
	if parts, _ := t.parts(); parts != nil {
		return construct(t, parts, g.constant)
	}
	if t.length > 1 {
		return construct(t, slices.Repeat([]*typ{scalar(t.base)}, pick(g, 1, t.length)), g.constant)
	}
	n := pick(g, edgeIntegers...)
	if g.chance(0.15) {
		n = int64(int32(g.Uint32())) >> g.IntN(28)
	}
	switch {
	case t.base == boolean:
		return pick(g, "true", "false")
	case t.base == float:
		return pick(g, roundFloats...)
	case t.base == unsigned:
		return fmt.Sprint(uint32(n), "u")
	case n < 0:
		return fmt.Sprintf("%#x", uint32(n))
	}
	return fmt.Sprint(n)
}

func construct(t *typ, parts []*typ, part func(*typ) string) string {
	var args []string
	for _, p := range parts {
		args = append(args, part(p))
	}
	return t.name + "(" + strings.Join(args, ", ") + ")"
}

// choose returns a variable that passes a test. It leans to the later ones, which chains computations together.
func (g *generator) choose(from []variable, test func(variable) bool) (variable, bool) {
	fit := slices.DeleteFunc(slices.Clone(from), func(v variable) bool { return !test(v) })
	if len(fit) == 0 {
		return variable{}, false
	}
	return fit[max(g.IntN(len(fit)), g.IntN(len(fit)))], true
}

func (e expression) aggregate(t *typ, depth int) string {
	if v, ok := e.choose(e.leaves, func(v variable) bool { return v.t.name == t.name }); ok && e.chance(0.7) {
		return v.name
	}
	parts, _ := t.parts()
	if len(parts) > 8 {
		depth = 0
	}
	return construct(t, parts, func(p *typ) string { return e.of(p, depth) })
}

func (e expression) leaf(t *typ) string {
	v, ok := e.choose(e.leaves, func(v variable) bool { return v.t.holds(t.base) })
	switch {
	case t.base == boolean && (!ok || e.chance(0.5)):
		return e.expand("$t($I & "+pick(e.generator, "1", "2", "4")+")", t, 0)
	case !ok || e.chance(0.08):
		return e.constant(t)
	}
	path, found := e.descend(v, t.base)
	if found.length == 1 && t.length == 1 {
		return path
	}
	if found.length > 1 && t.length == 1 && e.chance(0.05) {
		return path + e.subscript(found.length)
	}
	path += "."
	for range t.length {
		path += string("xyzw"[e.IntN(found.length)])
	}
	return path
}

// descend returns the way from a variable to one of its vectors of a base.
func (e expression) descend(v variable, b base) (path string, t *typ) {
	for path, t = v.name, v.t; !t.isVector(); {
		if t.elem != nil {
			path, t = path+e.subscript(t.length), t.elem
		} else if i := e.IntN(len(t.fields)); t.fields[i].holds(b) {
			path, t = fmt.Sprint(path, ".m", i), t.fields[i]
		}
	}
	return path, t
}

func (e expression) subscript(length int) string {
	v, ok := e.choose(e.leaves, func(v variable) bool { return v.t.isVector() && (v.t.base == signed || v.t.base == unsigned) })
	if !ok || e.chance(0.5) {
		return fmt.Sprintf("[%d]", e.IntN(length))
	}
	index := fmt.Sprintf("%s.%c", v.name, "xyzw"[e.IntN(v.t.length)])
	if e.chance(0.3) {
		return fmt.Sprintf("[clamp(int(%s), 0, %d)]", index, length-1)
	}
	return fmt.Sprintf("[uint(%s) %% %du]", index, length)
}
