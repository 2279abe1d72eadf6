package script

import (
	"slices"
	"sync"
)

// A command is a kind of line in the test section. It reads its arguments, and returns an error
// or leaves one in them.
type command struct {
	name         string
	run          func(*Runner, *args) error
	probe        *pixelProbe // for one that looks at the framebuffer
	probesMemory bool

	words []string
}

// sets adapts a command that can fail only through its arguments.
func sets(set func(*Runner, *args)) func(*Runner, *args) error {
	return func(r *Runner, a *args) error {
		set(r, a)
		return nil
	}
}

// harmless is for commands that change nothing here, where all work is done in order.
func harmless(*Runner, *args) error { return nil }

// unchecked is for questions about the program that only OpenGL's API can answer. The rest of
// the script still runs and may fail, but cannot pass.
func unchecked(r *Runner, _ *args) error {
	r.skipped = unsupported("queries of a program through the OpenGL API")
	return nil
}

func lacks(feature string) func(*Runner, *args) error {
	return func(*Runner, *args) error { return unsupported(feature) }
}

func probing(name string, p pixelProbe) command { return command{name: name, run: p.run, probe: &p} }

func commandList() []command {
	return []command{
		{name: "link error", run: harmless},
		{name: "link success", run: harmless},
		{name: "active shader program", run: harmless},
		{name: "memory barrier", run: harmless},
		{name: "blend barrier", run: harmless},
		{name: "fbfetch barrier", run: harmless},
		{name: "hint", run: harmless},
		{name: "active uniform", run: unchecked},
		{name: "verify program_query", run: unchecked},
		{name: "verify program_interface_query", run: unchecked},
		{name: "program binary save restore", run: lacks("program binaries")},
		{name: "newlist", run: lacks("display lists")},
		{name: "endlist", run: lacks("display lists")},
		{name: "calllist", run: lacks("display lists")},
		{name: "deletelist", run: lacks("display lists")},
		{name: "resident", run: lacks("GL_ARB_bindless_texture")},
		{name: "vertex attrib handle", run: lacks("GL_ARB_bindless_texture")},
		{name: "viewport swizzle", run: lacks("GL_NV_viewport_swizzle")},

		{name: "uniform", run: (*Runner).setUniform},
		{name: "subuniform", run: (*Runner).setSubroutine},
		{name: "parameter", run: sets((*Runner).setParameter)},
		{name: "light", run: sets((*Runner).setLight)},
		{name: "ubo array index", run: sets(func(r *Runner, a *args) { r.block.index = a.below(maxBindings) })},
		{name: "block array index", run: sets(func(r *Runner, a *args) { r.block.index = a.below(maxBindings) })},
		{name: "block binding", run: sets(func(r *Runner, a *args) { r.block.binding = a.below(maxBindings) })},
		{name: "block offset", run: sets(func(r *Runner, a *args) { r.block.offset, r.block.explicit = a.below(maxBufferSize), true })},
		{name: "block matrix stride", run: sets(func(r *Runner, a *args) { r.block.matrixStride = a.below(maxBufferSize) })},
		{name: "block row major", run: sets(func(r *Runner, a *args) { r.block.rowMajor = a.int() != 0 })},

		{name: "ssbo", run: sets((*Runner).setStorage)},
		{name: "atomic counters", run: sets(func(r *Runner, a *args) { r.newCounters(0, a) })},
		{name: "atomic counter buffer", run: sets(func(r *Runner, a *args) { r.newCounters(a.below(maxBindings), a) })},
		{name: "atomic counter", run: sets((*Runner).setCounter)},
		{name: "xfb buffer object", run: sets((*Runner).newFeedback)},

		{name: "texture rgbw", run: sets((*Runner).rgbwTexture)},
		{name: "texture rgbw 1D", run: sets((*Runner).rgbwTexture1D)},
		{name: "texture rgbw 3D", run: sets((*Runner).rgbwTexture3D)},
		{name: "texture rgbw 1DArray", run: layeredTexture("1DArray", true)},
		{name: "texture rgbw 2DArray", run: layeredTexture("2DArray", true)},
		{name: "texture junk 2DArray", run: layeredTexture("2DArray", false)},
		{name: "texture shadow1D", run: depthTexture("1D")},
		{name: "texture shadow2D", run: depthTexture("2D")},
		{name: "texture shadowRect", run: depthTexture("Rect")},
		{name: "texture shadow1DArray", run: depthTexture("1DArray")},
		{name: "texture shadow2DArray", run: depthTexture("2DArray")},
		{name: "texture miptree", run: sets((*Runner).miptreeTexture)},
		{name: "texture checkerboard", run: tiledTexture(true)},
		{name: "texture quads", run: tiledTexture(false)},
		{name: "texture integer", run: sets((*Runner).integerTexture)},
		{name: "texture storage", run: sets((*Runner).storageTexture)},
		{name: "texparameter", run: sets((*Runner).setTextureParameter)},
		{name: "image texture", run: sets((*Runner).bindImage)},

		{name: "fb", run: sets((*Runner).bindFramebuffer)},
		{name: "blit color", run: sets((*Runner).blit)},
		{name: "clear color", run: sets(func(r *Runner, a *args) { r.clearColor = new(a.floats(4)) })},
		{name: "clear depth", run: sets(func(r *Runner, a *args) { r.clearDepth = new(a.floats(1)) })},
		{name: "clear", run: sets((*Runner).clear)},

		{name: "enable", run: sets(func(r *Runner, a *args) { r.enable(a, true) })},
		{name: "disable", run: sets(func(r *Runner, a *args) { r.enable(a, false) })},
		{name: "blend equation", run: sets((*Runner).setBlendEquation)}, // not one of shader_runner's
		{name: "depthfunc", run: sets((*Runner).setDepthFunction)},
		{name: "clip plane", run: sets((*Runner).setClipPlane)},
		{name: "ortho", run: sets((*Runner).ortho)},
		{name: "frustum", run: sets((*Runner).frustum)},
		{name: "viewport indexed", run: sets((*Runner).setViewport)},
		{name: "polygon mode GL_FRONT_AND_BACK", run: sets(func(r *Runner, a *args) { r.pipeline.PolygonMode = choose(a, fillStyles) })},
		{name: "shade model flat", run: sets(func(r *Runner, _ *args) { r.pipeline.FlatColors = true })},
		{name: "shade model smooth", run: sets(func(r *Runner, _ *args) { r.pipeline.FlatColors = false })},
		{name: "provoking vertex first", run: sets(func(r *Runner, _ *args) { r.pipeline.ProvokeFirst = true })},
		{name: "provoking vertex last", run: sets(func(r *Runner, _ *args) { r.pipeline.ProvokeFirst = false })},
		{name: "patch parameter vertices", run: sets(func(r *Runner, a *args) { r.pipeline.PatchVertices = a.int() })},
		{name: "patch parameter default level outer", run: sets(func(r *Runner, a *args) { r.pipeline.OuterLevels = a.floats(4) })},
		{name: "patch parameter default level inner", run: sets(func(r *Runner, a *args) { r.pipeline.InnerLevels = a.floats(2) })},
		{name: "color", run: sets(func(r *Runner, a *args) { r.setCurrent("gl_Color", a.floats(4)) })},
		{name: "texcoord", run: sets(func(r *Runner, a *args) { r.setCurrent(texCoordName(a.int()), a.floats(4)) })},

		{name: "draw rect", run: func(r *Runner, a *args) error { return r.drawRect(a, false) }},
		{name: "draw instanced rect", run: func(r *Runner, a *args) error { return r.drawRect(a, true) }},
		{name: "draw arrays", run: (*Runner).drawArrays},
		{name: "xfb draw arrays", run: (*Runner).drawWithFeedback},
		{name: "compute", run: (*Runner).compute},

		{name: "tolerance", run: sets(func(r *Runner, a *args) { r.tolerance = a.floats(4) })},
		probing("probe rgb", pixelProbe{area: onePixel, channels: 3}),
		probing("probe rgba", pixelProbe{area: onePixel, channels: 4}),
		probing("probe depth", pixelProbe{area: onePixel, channels: 1, depth: true}),
		probing("relative probe rgb", pixelProbe{area: relativePixel, channels: 3}),
		probing("relative probe rgba", pixelProbe{area: relativePixel, channels: 4}),
		probing("probe all rgb", pixelProbe{area: allPixels, channels: 3, inBytes: true}),
		probing("probe all rgba", pixelProbe{area: allPixels, channels: 4, inBytes: true}),
		probing("probe rect rgb", pixelProbe{area: rectangle, channels: 3, inBytes: true}),
		probing("probe rect rgba", pixelProbe{area: rectangle, channels: 4, inBytes: true}),
		probing("relative probe rect rgb", pixelProbe{area: relativeRectangle, channels: 3, inBytes: true}),
		probing("relative probe rect rgba", pixelProbe{area: relativeRectangle, channels: 4, inBytes: true}),
		probing("relative probe rect rgba int", pixelProbe{area: relativeRectangle, channels: 4, integers: true}),
		{name: "probe warn", run: harmless}, // either outcome is allowed
		{name: "probe ssbo", run: (*Runner).probeStorage, probesMemory: true},
		{name: "probe atomic counter", run: (*Runner).probeCounter, probesMemory: true},
		{name: "probe xfb buffer", run: (*Runner).probeFeedback, probesMemory: true},
		{name: "verify query_object", run: (*Runner).probeQuery, probesMemory: true},
	}
}

// commands groups the commands by their first word, longest name first.
var commands = sync.OnceValue(func() map[string][]command {
	list := commandList()
	slices.SortFunc(list, func(a, b command) int { return len(b.name) - len(a.name) })
	groups := make(map[string][]command)
	for _, c := range list {
		c.words = split(c.name)
		groups[c.words[0]] = append(groups[c.words[0]], c)
	}
	return groups
})

// findCommand returns the command that a line starts with, or nil, and its arguments.
func findCommand(words []string) (*command, []string) {
	group := commands()[words[0]]
	for i := range group {
		if n := len(group[i].words); n <= len(words) && slices.Equal(words[:n], group[i].words) {
			return &group[i], words[n:]
		}
	}
	return nil, nil
}
