package random

import (
	"fmt"
	"slices"
	"strings"
)

// A stage is what sets the shaders of one kind apart.
type stage struct {
	name               string
	extensions, layout []string
	// builtins are inputs besides the varyings.
	builtins []variable
	// inVertices is the length of the arrays that inputs come in, if they do, and outSubscript selects an output from its array.
	inVertices   int
	outSubscript string
	// finish writes the stage's own outputs, from the uvec4 and the vec4 that sum up its variables.
	finish func(g *generator, hash, sum string)
	// effects write statements that may stand anywhere in main; together, one for all invocations to run at once.
	effects   []func(*generator)
	together  func(*generator)
	canReturn bool
}

const counters = "layout(std430, binding = 0) buffer Counters { uint counters[4]; };"

var (
	vertexStage = &stage{
		name: "vertex", canReturn: true, finish: writePosition,
		builtins: []variable{{name: "gl_VertexID", t: scalar(signed)}, {name: "gl_InstanceID", t: scalar(signed)}},
	}
	controlStage = &stage{
		name: "tessellation control", layout: []string{"layout(vertices = 4) out;", "patch out uvec4 perPatch;", "out uvec2 board[];"},
		inVertices: 3, outSubscript: "[gl_InvocationID]",
		builtins: []variable{{name: "gl_InvocationID", t: scalar(signed)}, {name: "gl_PrimitiveID", t: scalar(signed)}},
		together: func(g *generator) { exchange(g, "gl_InvocationID", 4) },
		finish: func(g *generator, hash, sum string) {
			g.line("gl_TessLevelOuter[gl_InvocationID] = %s.x;", sum)
			g.line("if (gl_InvocationID == 1) { gl_TessLevelInner = float[2](%s.y, 2.0); perPatch = %s; }", sum, hash)
		},
	}
	evaluationStage = &stage{
		name: "tessellation evaluation", layout: []string{"layout(quads) in;", "patch in uvec4 perPatch;"},
		inVertices: 4, canReturn: true, finish: writePosition,
		builtins: []variable{{name: "gl_TessCoord", t: vector(float, 3)}, {name: "perPatch", t: vector(unsigned, 4)}},
	}
	geometryStage = &stage{
		name: "geometry", layout: []string{"layout(triangles) in;", "layout(triangle_strip, max_vertices = 6) out;"}, inVertices: 3,
		builtins: []variable{{name: "gl_PrimitiveIDIn", t: scalar(signed)}},
		finish: func(g *generator, hash, sum string) {
			writePosition(g, hash, sum)
			g.line("EmitVertex();")
			g.line("if (%s) EndPrimitive();", g.condition())
		},
	}
	fragmentStage = &stage{
		name: "fragment", canReturn: true,
		layout:   []string{"layout(location = 0) out uvec4 hash;", "layout(location = 1) out vec4 sum;", counters},
		builtins: []variable{{name: "gl_FrontFacing", t: scalar(boolean)}, {name: "ivec2(gl_FragCoord.xy)", t: vector(signed, 2)}},
		finish: func(g *generator, hash, sum string) {
			if g.line("hash = %s; sum = %s;", hash, sum); g.writesDepth {
				g.line("gl_FragDepth = clamp(%s.x, 0.0, 1.0);", sum)
			}
		},
		effects: []func(*generator){count, discard, discard},
		together: func(g *generator) {
			t, function := vector(float, 4), pick(g, "texture(picture, %s.xy)", "texture(layers, %s.xyz + 0.317, 1.5)", "texture(sky, %s.xyz + 0.317)",
				"textureProj(picture, abs(%s) + 1.0)", "texture(shade, %s.xyz + 0.317).xxxx", "fwidthCoarse(%s)",
				"dFdxFine(%s)", "dFdyFine(%s)", "dFdxCoarse(%s)", "dFdyCoarse(%s)")
			pick(g, g.declare, g.useInBranch)(t, fmt.Sprintf(function, g.tame(t)))
		},
	}
	computeStage = &stage{
		name:       "compute",
		extensions: []string{"GL_KHR_shader_subgroup_arithmetic", "GL_KHR_shader_subgroup_ballot", "GL_KHR_shader_subgroup_vote"},
		layout: []string{
			"layout(local_size_x = 12, local_size_y = 3) in;", counters,
			"struct Result { uvec4 hash; vec4 sum; ivec4 notes; };",
			"layout(std430, binding = 1) buffer Results { Result results[]; };",
			"shared uvec2 board[36];",
			"#define mine results[gl_LocalInvocationIndex + 36u * (gl_WorkGroupID.x + gl_WorkGroupID.y + gl_WorkGroupID.z)]",
		},
		builtins: []variable{
			{name: "gl_GlobalInvocationID", t: vector(unsigned, 3)}, {name: "gl_LocalInvocationIndex", t: scalar(unsigned)},
			{name: "mine.sum", t: vector(float, 4)}, {name: "mine.notes", t: vector(signed, 4)},
		},
		finish: func(g *generator, hash, sum string) { g.line("mine.hash += %s; mine.sum = %s;", hash, sum) },
		effects: []func(*generator){count, note, note, func(g *generator) {
			g.declare(scalar(unsigned), fmt.Sprintf("atomicAdd(mine.hash.x, %s)", g.value(scalar(unsigned))))
		}},
		together: func(g *generator) {
			if g.chance(0.6) {
				acrossSubgroup(g)
			} else {
				exchange(g, "gl_LocalInvocationIndex", 36)
			}
		},
	}

	pipelines = slices.Concat(
		slices.Repeat([][]*stage{{vertexStage, fragmentStage}}, 8),
		slices.Repeat([][]*stage{{computeStage}}, 4),
		[][]*stage{
			{vertexStage, geometryStage, fragmentStage},
			{vertexStage, controlStage, evaluationStage, fragmentStage},
			{vertexStage, controlStage, evaluationStage, geometryStage, fragmentStage},
		},
	)
)

func writePosition(g *generator, hash, sum string) {
	g.line("gl_Position = %s + vec4(%s %% 251u) / 256.0;", sum, hash)
}

// count writes an atomic. Each counter has its own operation, so their order does not matter.
func count(g *generator) {
	i := g.IntN(4)
	g.line("atomic%s(counters[%d], %s);", [...]string{"Add", "Xor", "Max", "And"}[i], i, g.value(scalar(unsigned)))
}

func discard(g *generator) { g.line("if (%s && %s) discard;", g.condition(), g.condition()) }

func note(g *generator) {
	g.line("mine.notes.%s += %s;", pick(g, "x", "yz", "w", "xyzw"), g.value(scalar(signed)))
}

// exchange has each invocation of a patch or a workgroup read what another wrote.
func exchange(g *generator, own string, invocations int) {
	t := vector(unsigned, 2)
	g.line("board[%s] = %s;", own, g.value(t))
	g.line("barrier();")
	pick(g, g.declare, g.useInBranch)(t, fmt.Sprintf("board[%s %% %du]", g.value(scalar(unsigned)), invocations))
	g.line("barrier();")
}

// acrossSubgroup writes an operation among the invocations that take one branch.
func acrossSubgroup(g *generator) {
	t := scalar(pick(g, signed, unsigned))
	g.declare(t, g.value(t))
	name := g.scope[len(g.scope)-1].name
	call := pick(g, "subgroupAdd(%s)", "subgroupInclusiveAdd(%s)", "subgroupExclusiveMax(%s)", "subgroupMin(%s)", "subgroupXor(%s)",
		"subgroupBroadcastFirst(%s)", "subgroupBallot(%s > 1).x", "subgroupBallot(%s > 1).y", "subgroupBallotFindMSB(subgroupBallot(%s > 1))",
		"subgroupBallotExclusiveBitCount(subgroupBallot(%s != 0))", "subgroupAny(%s == 2)", "subgroupAll(%s != 1)", "subgroupAllEqual(%s & 4)")
	g.line("if (%s) %s = %s(%s);", pick(g, "true", g.condition()), name, t.name, fmt.Sprintf(call, name))
}

// A varying passes from one stage to the next.
type varying struct {
	qualifier string
	variable
}

// shader writes a stage, and returns its outputs.
func (g *generator) shader(s *stage, inputs []varying) (outputs []varying) {
	g.stage, g.functions = s, nil
	g.place = place{scope: slices.Concat(g.uniforms, s.builtins), trips: 1}
	g.line("\n[%s shader]\n#version 450", s.name)
	for _, name := range s.extensions {
		g.line("#extension %s : require", name)
	}
	g.line("%s", strings.Join(slices.Concat(g.preamble, s.layout), "\n"))
	g.declareInputs(inputs)
	if s != fragmentStage && s != computeStage {
		outputs = g.declareOutputs()
	}
	for range g.IntN(3) {
		t, name, isConst := g.anyType(), g.newName("g"), g.chance(0.5)
		g.line("%s%s %s = %s;", map[bool]string{true: "const "}[isConst], t.name, name, g.constant(t))
		g.scope = append(g.scope, variable{name: name, t: t, writable: !isConst, uniform: isConst})
	}
	for range g.IntN(1 + min(3, g.statements/3)) {
		g.defineFunction()
	}
	g.nest("void main() ", "", func() { g.main(outputs) })
	return outputs
}

func (g *generator) declareInputs(inputs []varying) {
	if g.stage == vertexStage {
		for _, t := range []*typ{vector(signed, 4), vector(float, 4), g.numberType()} {
			inputs = append(inputs, varying{variable: variable{name: g.newName("a"), t: t}})
		}
	}
	for _, in := range inputs {
		if g.stage.inVertices > 0 {
			g.line("%sin %s %s[];", in.qualifier, in.t.name, in.name)
			// The array has no type that could be written down, so it is never taken whole.
			in.t = &typ{length: g.stage.inVertices, elem: in.t}
		} else {
			g.line("%sin %s %s;", in.qualifier, in.t.name, in.name)
		}
		g.scope = append(g.scope, in.variable)
	}
}

func (g *generator) declareOutputs() []varying {
	outputs := []varying{{"flat ", variable{t: vector(unsigned, 4)}}, {"", variable{t: vector(float, 4)}}}
	for range pick(g, 0, 1, 2, 3, 8) {
		out := varying{"flat ", variable{t: g.numberType()}}
		if g.chance(0.2) { // so that it may repeat that one's value
			out.t = outputs[1].t
		}
		if out.t.base == float {
			out.qualifier = pick(g, "", "", "flat ", "noperspective ", "centroid ")
		}
		if g.chance(0.15) {
			out.t = arrayOf(out.t, 2)
		}
		outputs = append(outputs, out)
	}
	for i := range outputs {
		out := &outputs[i]
		out.name = g.newName("o")
		g.line("%sout %s %s%s;", out.qualifier, out.t.name, out.name, map[bool]string{true: "[]"}[g.stage.outSubscript != ""])
	}
	return outputs
}

func (g *generator) main(outputs []varying) {
	for range g.variables {
		g.declareAny()
	}
	// Derivatives come first, while the whole quad is still there.
	together := g.stage.together
	if g.stage == fragmentStage {
		for range g.IntN(3) {
			together(g)
		}
		together = nil
	}
	if g.stage.canReturn && g.variables < 10 {
		g.leave = func() {
			g.finish(outputs)
			g.line("return;")
		}
	}
	for range g.statements {
		if g.statement(); together != nil && g.chance(0.1) {
			together(g)
		}
	}
	if g.stage != geometryStage {
		g.finish(outputs)
		return
	}
	g.nest(fmt.Sprintf("for (int n = %s & 3; n < 6; n++) ", g.deciding().leaf(scalar(signed))), "", func() {
		g.trips = 6
		g.update()
		g.finish(outputs)
	})
}

// finish folds the variables in scope into the outputs.
func (g *generator) finish(outputs []varying) {
	hash, sum := g.newName("h"), g.newName("s")
	g.line("uvec4 %s = uvec4(0); vec4 %s = vec4(0);", hash, sum)
	for _, v := range g.scope {
		// What earlier stages computed must reach the end too, though some varyings are left unread.
		if v.writable || v.name[0] == 'v' || v.name[0] == 'o' && g.chance(0.8) {
			g.fold(hash, sum, v.name, v.t)
		}
	}
	for i, out := range outputs {
		value := pick(g, g.tame, g.tame, g.tame, g.constant, func(t *typ) string { return expression{g, g.uniforms}.of(t, 1) })(out.t)
		if twin := outputs[g.IntN(i+1)]; twin.name != out.name && twin.t.name == out.t.name {
			value = twin.name + g.stage.outSubscript
		}
		if i < 2 {
			value = [...]string{hash, fmt.Sprintf("clamp(%s * 0.1, -4.0, 4.0)", sum)}[i]
		}
		g.line("%s%s = %s;", out.name, g.stage.outSubscript, value)
	}
	g.stage.finish(g, hash, sum)
}

func (g *generator) fold(hash, sum, path string, t *typ) {
	if t.isVector() {
		lanes := "xyzwxyz"[g.IntN(4):][:t.length]
		if t.base == float {
			g.line("%s.%s += %s;", sum, lanes, path)
		} else {
			g.line("%s.%s = %[1]s.%[2]s * 5u + %s(%s);", hash, lanes, vector(unsigned, t.length).name, path)
		}
		return
	}
	if t.elem != nil && t.length > 4 {
		i := g.newName("i")
		g.nest(fmt.Sprintf("for (int %s = 0; %[1]s < %d; %[1]s++) ", i, t.length), "", func() { g.fold(hash, sum, path+"["+i+"]", t.elem) })
		return
	}
	parts, selectors := t.parts()
	for i, part := range parts {
		g.fold(hash, sum, path+selectors[i], part)
	}
}
