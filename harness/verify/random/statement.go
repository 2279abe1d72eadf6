package random

import (
	"fmt"
	"slices"
	"strings"
)

// Limits that keep a program quick to run.
const (
	maxDepth    = 5
	maxTrips    = 30  // of a statement, in one call of its function
	maxCallCost = 150 // statements that a call site may run, over all its trips
)

type function struct {
	name   string
	result *typ
	params []variable // the writable ones are inout
	pure   bool       // it changes nothing that its caller sees
	cost   int        // the statements that a call may run
}

// tame returns a value to be kept in a variable, where floats must not grow without end.
func (g *generator) tame(t *typ) string {
	if t.isVector() && t.base == float && (g.trips > 1 || g.chance(0.6)) {
		return fmt.Sprintf("clamp(%s, -4.0, 4.0)", g.value(t))
	}
	return g.value(t)
}

func (g *generator) declare(t *typ, value string) {
	v := variable{name: g.newName("v"), t: t, writable: true}
	g.line("%s %s = %s;", t.name, v.name, value)
	g.scope = append(slices.Clip(g.scope), v)
}

func (g *generator) declareAny() {
	t := g.anyType()
	g.declare(t, g.tame(t))
}

// body writes the statements of an arm, a loop or a case.
func (g *generator) body() {
	for range 1 + g.IntN(max(1, 4-g.depth/2)) {
		g.statement()
	}
}

func (g *generator) statement() {
	if g.function != nil {
		g.function.cost += g.trips
	}
	if g.depth < maxDepth && g.chance(g.control*(1-float64(g.depth)/(2*maxDepth))) {
		pick(g, g.ifElse, g.ifElse, g.loop, g.loop, g.switchCases, g.guardedJump, g.computeForBranch)()
		return
	}
	pick(g, g.assign, g.assign, g.assign, g.assign, g.assign, g.update, g.update, g.declareAny, g.callStatement, g.special)()
}

// target returns something that can be assigned to.
func (g *generator) target(whole bool) (string, *typ, bool) {
	v, ok := g.choose(g.scope, func(v variable) bool { return v.writable })
	if !ok || whole {
		return v.name, v.t, ok
	}
	e, b := expression{g, g.scope}, base(g.IntN(4))
	for !v.t.holds(b) {
		b = base(g.IntN(4))
	}
	path, t := e.descend(v, b)
	switch {
	case t.length == 1 || g.chance(0.5):
		return path, t, true
	case g.chance(0.2):
		return path + e.subscript(t.length), scalar(b), true
	}
	lanes := g.Perm(t.length)[:1+g.IntN(t.length)]
	path += "."
	for _, lane := range lanes {
		path += string("xyzw"[lane])
	}
	return path, vector(b, len(lanes)), true
}

func (g *generator) assign() {
	if path, t, ok := g.target(g.chance(0.1)); ok {
		g.line("%s = %s;", path, g.tame(t))
	}
}

func (g *generator) update() {
	path, t, ok := g.target(false)
	switch {
	case !ok || t.base == boolean:
		g.assign()
	case g.chance(0.15):
		g.line("%s%s;", path, pick(g, "++", "--"))
	case t.base == float:
		g.line("%s %s %s * 0.25;", path, pick(g, "+=", "-="), g.tame(t))
	default:
		g.line("%s %s %s;", path, pick(g, "+=", "+=", "-=", "^=", "^=", "*=", "|="), g.value(t))
	}
}

// special writes a built-in that has several results, or what only this stage can do.
func (g *generator) special() {
	if g.function == nil && g.stage.effects != nil && g.chance(0.6) {
		pick(g, g.stage.effects...)(g)
		return
	}
	t := vector(pick(g, signed, unsigned, unsigned), pick(g, 1, 1, 2))
	x, y, high, low := g.value(t), g.value(t), g.newName("v"), g.newName("v")
	g.line("%s %s, %s;", t.name, high, low)
	if t.base == unsigned && g.chance(0.5) {
		g.line("%s = %s(%s, %s, %s);", low, pick(g, "uaddCarry", "usubBorrow"), x, y, high)
	} else {
		g.line("%cmulExtended(%s, %s, %s, %s);", t.name[0], x, y, high, low)
	}
	g.scope = append(slices.Clip(g.scope), variable{name: low, t: t}, variable{name: high, t: t})
	g.update()
}

func (g *generator) ifElse() {
	arm := func() {
		if g.body(); g.chance(0.2) {
			g.jump()
		}
	}
	g.nest(fmt.Sprintf("if (%s) ", g.condition()), "", arm)
	if g.chance(0.2) {
		g.nest(fmt.Sprintf("else if (%s) ", g.condition()), "", arm)
	}
	if g.chance(0.5) {
		g.nest("else ", "", arm)
	}
}

func (g *generator) computeForBranch() {
	t := g.numberType()
	g.useInBranch(t, g.tame(t))
}

// useInBranch computes a value that only an arm or a loop needs, which invites the compiler to move it there.
func (g *generator) useInBranch(t *typ, value string) {
	name := g.newName("t")
	g.line("%s %s = %s;", t.name, name, value)
	g.declare(t, g.constant(t))
	sum, header := g.scope[len(g.scope)-1].name, fmt.Sprintf("if (%s) ", g.condition())
	if g.chance(0.3) {
		header = fmt.Sprintf("for (int %s = %s & 3; %[1]s < 3; %[1]s++) ", g.newName("i"), g.value(scalar(signed)))
	}
	g.nest(header, "", func() {
		g.line("%s += %s;", sum, name)
		g.update()
	})
}

func (g *generator) guardedJump() {
	g.nest(fmt.Sprintf("if (%s) ", g.condition()), "", func() {
		if g.chance(0.5) {
			g.assign()
		}
		g.jump()
	})
}

func (g *generator) jump() {
	switch {
	case g.inLoop && g.chance(0.4):
		g.line("continue;")
	case g.canBreak && g.chance(0.8):
		g.line("break;")
	case g.leave != nil && (g.function != nil || g.chance(0.3)):
		g.leave()
	}
}

func (g *generator) loop() {
	most := 1 + g.IntN(5)
	if g.trips*most > maxTrips {
		g.ifElse()
		return
	}
	i, limit := g.newName("i"), fmt.Sprint(most)
	if g.chance(0.6) {
		limit = fmt.Sprintf("int(%s %% %du)", g.deciding().of(scalar(unsigned), g.IntN(2)), most+1)
	}
	body := func() {
		g.scope = append(slices.Clip(g.scope), variable{name: i, t: scalar(signed), uniform: true})
		g.trips, g.inLoop, g.canBreak = g.trips*most, true, true
		if g.body(); g.chance(0.4) {
			g.guardedJump()
			g.body()
		}
		if g.chance(0.05) {
			g.jump()
		}
	}
	switch g.IntN(8) {
	case 0:
		g.nest(fmt.Sprintf("for (int %s = %s; %[1]s > 0; %[1]s--) ", i, limit), "", body)
	case 1:
		g.nest(fmt.Sprintf("for (int %s = -1; %[1]s <= 3 * %s - 2 && %s; %[1]s += 3) ", i, limit, g.condition()), "", body)
	case 2:
		g.line("int %s = 0;", i)
		g.nest(fmt.Sprintf("while (%s++ < %s) ", i, limit), "", body)
	case 3:
		g.line("int %s = 0;", i)
		g.nest("do ", fmt.Sprintf(" while (++%s < %s);", i, limit), body)
	case 4:
		g.nest(fmt.Sprintf("for (int %s = 0; ; %[1]s++) ", i), "", func() {
			g.line("if (%s >= %s) break;", i, limit)
			body()
		})
	default:
		g.nest(fmt.Sprintf("for (int %s = 0; %[1]s < %s; %[1]s++) ", i, limit), "", body)
	}
}

func (g *generator) switchCases() {
	g.nest(fmt.Sprintf("switch (%s & 3) ", g.deciding().of(scalar(signed), 1)), "", func() {
		g.canBreak = true
		labels := g.Perm(5)[:1+g.IntN(4)]
		for k, label := range labels {
			if label == 4 {
				g.line("default:")
			} else {
				g.line("case %d:", label)
			}
			if k < len(labels)-1 && g.chance(0.15) {
				continue
			}
			if g.nest("", "", g.body); g.chance(0.7) {
				g.line("break;")
			} else if g.chance(0.3) {
				g.jump()
			}
		}
	})
}

func (g *generator) callable(test func(*function) bool) *function {
	for _, i := range g.Perm(len(g.functions)) {
		if f := &g.functions[i]; test(f) && f.cost*g.trips <= maxCallCost {
			return f
		}
	}
	return nil
}

// call returns a call of a function. Each of its inout arguments is a new variable, so none is aliased.
func (e expression) call(f *function) string {
	if e.function != nil {
		e.function.cost += f.cost * e.trips
	}
	var args []string
	for _, p := range f.params {
		if p.writable {
			e.declare(p.t, e.tame(p.t))
			args = append(args, e.scope[len(e.scope)-1].name)
		} else {
			args = append(args, e.of(p.t, 0))
		}
	}
	return f.name + "(" + strings.Join(args, ", ") + ")"
}

func (g *generator) callStatement() {
	if f := g.callable(func(f *function) bool { return f.pure || g.function == nil || !g.function.pure }); f != nil {
		g.declare(f.result, expression{g, g.scope}.call(f))
	}
	g.update()
}

func (g *generator) defineFunction() {
	f := function{name: g.newName("f"), result: g.anyType(), pure: g.chance(0.5), cost: 1}
	var params []string
	for range g.IntN(4) {
		p := variable{name: g.newName("p"), t: g.anyType(), writable: !f.pure && g.chance(0.5)}
		f.params = append(f.params, p)
		params = append(params, map[bool]string{true: "inout "}[p.writable]+p.t.name+" "+p.name)
	}
	g.nest(fmt.Sprintf("%s %s(%s) ", f.result.name, f.name, strings.Join(params, ", ")), "", func() {
		g.function, g.scope, g.recent = &f, slices.Clone(g.scope), nil
		for i := range g.scope {
			g.scope[i].writable = g.scope[i].writable && !f.pure
		}
		for _, p := range f.params {
			g.scope = append(g.scope, variable{name: p.name, t: p.t, writable: true})
		}
		g.leave = func() { g.line("return %s;", g.tame(f.result)) }
		g.declareAny()
		g.body()
		g.leave()
	})
	g.functions = append(g.functions, f)
}
