package arb

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// An opcode says what an instruction takes, and gives its result as a GLSL template.
type opcode struct {
	operands string // v for a vector, s for a scalar
	result   string // $0, $1 and $2 are the operands
	only     stages
}

type stages uint8

const (
	both stages = iota
	vertexOnly
	fragmentOnly
)

var opcodes = map[string]opcode{
	"ABS": {"v", "abs($0)", both},
	"ADD": {"vv", "$0 + $1", both},
	"ARL": {"s", "int(floor($0))", vertexOnly},
	"CMP": {"vvv", "mix($2, $1, lessThan($0, vec4(0.0)))", fragmentOnly},
	"COS": {"s", "cos($0)", fragmentOnly},
	"DP3": {"vv", "dot($0.xyz, $1.xyz)", both},
	"DP4": {"vv", "dot($0, $1)", both},
	"DPH": {"vv", "dot($0.xyz, $1.xyz) + $1.w", both},
	"DST": {"vv", "1.0, $0.y * $1.y, $0.z, $1.w", both},
	"EX2": {"s", "exp2($0)", both},
	"EXP": {"s", "exp2(floor($0)), fract($0), exp2($0), 1.0", vertexOnly},
	"FLR": {"v", "floor($0)", both},
	"FRC": {"v", "fract($0)", both},
	"KIL": {"v", "any(lessThan($0, vec4(0.0)))", fragmentOnly},
	"LG2": {"s", "log2($0)", both},
	"LIT": {"v", "1.0, max($0.x, 0.0), $0.x > 0.0 ? $0.w == 0.0 ? 1.0 : pow(max($0.y, 0.0), clamp($0.w, -128.0, 128.0)) : 0.0, 1.0", both},
	"LOG": {"s", "floor(log2(abs($0))), abs($0) * exp2(-floor(log2(abs($0)))), log2(abs($0)), 1.0", vertexOnly},
	"LRP": {"vvv", "mix($2, $1, $0)", fragmentOnly},
	"MAD": {"vvv", "$0 * $1 + $2", both},
	"MAX": {"vv", "max($0, $1)", both},
	"MIN": {"vv", "min($0, $1)", both},
	"MOV": {"v", "$0", both},
	"MUL": {"vv", "$0 * $1", both},
	"POW": {"ss", "pow($0, $1)", both},
	"RCP": {"s", "1.0 / $0", both},
	"RSQ": {"s", "inversesqrt(abs($0))", both},
	"SCS": {"s", "cos($0), sin($0), 0.0, 1.0", fragmentOnly},
	"SGE": {"vv", "greaterThanEqual($0, $1)", both},
	"SIN": {"s", "sin($0)", fragmentOnly},
	"SLT": {"vv", "lessThan($0, $1)", both},
	"SUB": {"vv", "$0 - $1", both},
	"SWZ": {"", "", both},
	"TEX": {"v", "", fragmentOnly},
	"TXB": {"v", "", fragmentOnly},
	"TXP": {"v", "", fragmentOnly},
	"XPD": {"vv", "cross($0.xyz, $1.xyz), 1.0", both},
}

// opcode reads the current token as the name of an instruction.
func (t *translator) opcode() (name string, saturates, ok bool) {
	name, saturates = strings.CutSuffix(t.token, "_SAT")
	op, ok := opcodes[name]
	if t.stage == ir.Vertex {
		return name, saturates, ok && op.only != fragmentOnly && !saturates
	}
	return name, saturates, ok && op.only != vertexOnly && (!saturates || name != "KIL")
}

func (t *translator) instruction() {
	name, saturates, ok := t.opcode()
	if !ok {
		t.failf("expected an instruction of a %s program, found %q", t.stage, t.token)
	}
	if t.instructions++; t.instructions > MaxInstructions {
		t.failf("more than the limit of %d instructions", MaxInstructions)
	}
	t.next()
	var target, mask string
	if name != "KIL" {
		target, mask = t.destination(name == "ARL")
		t.expect(",")
	}
	op := opcodes[name]
	var operands []string
	for i, kind := range op.operands {
		if i > 0 {
			t.expect(",")
		}
		operands = append(operands, "$"+strconv.Itoa(i), t.operand(kind == 's'))
	}
	switch name {
	case "SWZ":
		op.result = t.extendedSwizzle()
	case "TEX", "TXB", "TXP":
		op.result = t.sample(name)
	}
	switch result := strings.NewReplacer(operands...).Replace(op.result); {
	case name == "KIL":
		t.emitf("if (%s) discard", result)
	case name == "ARL":
		t.emitf("%s = %s", target, result)
	case saturates:
		t.emitf("%s%s = clamp(vec4(%s), 0.0, 1.0)%[2]s", target, mask, result)
	default:
		t.emitf("%s%s = vec4(%s)%[2]s", target, mask, result)
	}
}

// lanes returns the current token with x, y, z and w for its letters, or nothing if it is not made of one set of them.
func (t *translator) lanes() string {
	switch {
	case strings.Trim(t.token, "xyzw") == "":
		return t.token
	case strings.Trim(t.token, "rgba") == "" && t.stage == ir.Fragment:
		return strings.NewReplacer("r", "x", "g", "y", "b", "z", "a", "w").Replace(t.token)
	}
	return ""
}

func (t *translator) destination(isAddress bool) (target, mask string) {
	if isAddress {
		return t.address(), ""
	}
	if t.token == "result" {
		target = t.result()
	} else if s := t.lookup(); s.kind == temporary || s.kind == output {
		target = s.text
	} else {
		t.failf("only a temporary or an output can be written")
	}
	if !t.accept(".") {
		return target, ""
	}
	mask = t.lanes()
	for i := range max(len(mask), 1) {
		if mask == "" || i > 0 && strings.IndexByte("xyzw", mask[i-1]) >= strings.IndexByte("xyzw", mask[i]) {
			t.failf("%q is not a write mask", t.token)
		}
	}
	t.next()
	return target, "." + mask
}

func (t *translator) address() string {
	s := t.lookup()
	if s.kind != address {
		t.failf("expected an address register")
	}
	t.requireMember("x")
	return s.text
}

func (t *translator) operand(scalar bool) string {
	text := t.sign() + t.register()
	if !t.accept(".") {
		if scalar {
			t.failf("a scalar operand must name its component")
		}
		return "(" + text + ")"
	}
	lanes := t.lanes()
	if len(lanes) != 1 && (scalar || len(lanes) != 4) {
		t.failf("%q is not a swizzle here", t.token)
	}
	if t.next(); len(lanes) == 1 && !scalar {
		lanes = strings.Repeat(lanes, 4)
	}
	return "(" + text + "." + lanes + ")"
}

// register reads the vector that an operand is taken from.
func (t *translator) register() string {
	switch {
	case t.token == t.stage.String():
		return t.attribute()
	case t.token == "state" || t.token == "program" || !t.atName():
		return t.single(t.parameterItem(false))
	}
	s := t.lookup()
	switch s.kind {
	case output, address:
		t.failf("an output or an address register cannot be an operand")
	case array:
		return t.element(s)
	}
	return s.text
}

func (t *translator) element(s *symbol) string {
	t.expect("[")
	if !t.atName() {
		i := t.integer(len(s.elements))
		t.expect("]")
		return s.elements[i]
	}
	index := t.address()
	if sign := t.token; t.accept("+") || t.accept("-") {
		index += fmt.Sprint(sign, t.integer(MaxParameters))
	}
	if t.expect("]"); s.text == "" {
		s.text = t.indexable(s.elements)
	}
	return fmt.Sprintf(s.text, index)
}

// indexable returns a format that gives the element at a computed index. A run of program parameters needs no array of its own.
func (t *translator) indexable(elements []string) string {
	bank, number, _ := strings.Cut(strings.TrimSuffix(elements[0], "]"), "[")
	first, err := strconv.Atoi(number)
	isRun := err == nil && strings.HasPrefix(bank, t.stage.String())
	for i, e := range elements {
		isRun = isRun && e == fmt.Sprintf("%s[%d]", bank, first+i)
	}
	if isRun {
		return fmt.Sprintf("%s[%%s + %d]", bank, first)
	}
	bindings := slices.DeleteFunc(slices.Sorted(slices.Values(elements)), func(e string) bool { return !strings.Contains(e, "_") })
	if n := len(bindings); len(slices.Compact(bindings)) != n {
		t.failf("an array with a computed index cannot bind one vector twice")
	}
	name := fmt.Sprint("array", t.at)
	t.emitf("vec4 %s[] = vec4[](%s)", name, strings.Join(elements, ", "))
	return name + "[%s]"
}

func (t *translator) extendedSwizzle() string {
	source := t.register()
	var lanes [4]string
	var letters string
	for i := range lanes {
		t.expect(",")
		switch lanes[i] = t.sign(); {
		case t.token == "0" || t.token == "1":
			lanes[i] += t.token + ".0"
		case len(t.lanes()) == 1:
			lanes[i], letters = lanes[i]+source+"."+t.lanes(), letters+t.token
		default:
			t.failf("%q is not a component", t.token)
		}
		t.next()
	}
	if strings.ContainsAny(letters, "xyzw") && strings.ContainsAny(letters, "rgba") {
		t.failf("a swizzle cannot mix xyzw with rgba")
	}
	return strings.Join(lanes[:], ", ")
}

type textureTarget struct{ name, shape, coordinates string }

var textureTargets = []textureTarget{
	{"1D", "1D", "x"}, {"2D", "2D", "xy"}, {"3D", "3D", "xyz"}, {"CUBE", "Cube", "xyz"}, {"RECT", "2DRect", "xy"},
	{"SHADOW1D", "1D", "xyz"}, {"SHADOW2D", "2D", "xyz"}, {"SHADOWRECT", "2DRect", "xyz"},
}

// sample reads the texture unit and target of an instruction, and returns its template.
func (t *translator) sample(instruction string) string {
	t.expect(",", "texture")
	unit := t.optionalIndex(maxTextures)
	t.expect(",")
	i := slices.IndexFunc(textureTargets, func(target textureTarget) bool { return target.name == t.token })
	shadow := strings.HasPrefix(t.token, "SHADOW")
	if old := t.textures[unit]; i < 0 || shadow && t.options["shadow"] == "" || old != "" && old != t.token {
		t.failf("%q is not a texture target here, or unit %d already has another", t.token, unit)
	}
	t.textures[unit] = t.token
	t.next()
	target := textureTargets[i]
	function, sampler := "texture"+target.shape, "sampler"+target.shape
	if shadow {
		function, sampler = "shadow"+target.shape, sampler+"Shadow"
	}
	t.declare("layout(binding = %d) uniform %s unit%[1]d", unit, sampler)
	switch {
	case instruction == "TXP" && target.name != "CUBE":
		return fmt.Sprintf("%sProj(unit%d, $0)", function, unit)
	case instruction == "TXB" && target.shape != "2DRect":
		return fmt.Sprintf("%s(unit%d, $0.%s, $0.w)", function, unit, target.coordinates)
	}
	return fmt.Sprintf("%s(unit%d, $0.%s)", function, unit, target.coordinates)
}
