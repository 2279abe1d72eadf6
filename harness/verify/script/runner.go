package script

import (
	"cmp"
	"image"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// budget is the instructions that one script may execute, counting one for a thread.
const budget = 60_000_000

// A Runner runs tests, and keeps its memory from one to the next. The zero value is ready.
type Runner struct {
	pipeline gpu.Pipeline
	window   gpu.Framebuffer
	state
}

// state is what commands have set.
type state struct {
	test    *Test
	program *Program
	skipped error // why the test cannot pass, though it goes on

	resources gpu.Resources
	bindings  []int // of each resource; the application chooses those of opaque objects
	block     blockChoice
	storage   map[int]gpu.Buffer
	counters  map[int]gpu.Buffer
	feedback  [4]gpu.Buffer

	textures   map[textureBinding]*texture
	newest     map[int]*texture // of each unit
	activeUnit int
	images     map[int]*gpu.Texture

	current gpu.Slots // the values of attributes that have no array

	read                   gpu.Framebuffer
	clearColor, clearDepth *[4]float32 // nil until the script asks for that to be cleared
	tolerance              [4]float32
}

// Run runs a test's commands. It stops at the first expectation that does not hold.
func (r *Runner) Run(t *Test, p *Program, executor gpu.Executor) error {
	r.reset(t, p, executor)
	for i := range t.steps {
		s := &t.steps[i]
		a := args{words: s.words}
		r.pipeline.Observed = s.observed
		if err := s.run(r, &a); err != nil || a.err != nil {
			return atLine(s.line, cmp.Or(a.err, err))
		}
	}
	return r.skipped
}

func (r *Runner) reset(t *Test, p *Program, executor gpu.Executor) {
	r.resetWindow(t)
	r.pipeline.Reset(p.linkage, executor, r.window)
	r.pipeline.Budget, r.pipeline.ReadsUndefined = budget, p.readsUndefined
	r.state = state{
		test: t, program: p, read: r.window, tolerance: [4]float32{0.01, 0.01, 0.01, 0.01},
		resources: make(gpu.Resources, len(p.resources)), bindings: make([]int, len(p.resources)),
		storage: map[int]gpu.Buffer{}, counters: map[int]gpu.Buffer{},
		textures: map[textureBinding]*texture{}, newest: map[int]*texture{}, images: map[int]*gpu.Texture{},
	}
	for i, resource := range p.resources {
		r.bindings[i] = int(resource.Binding)
		if resource.Kind == ir.DefaultBlock || resource.Kind == ir.UniformBuffer {
			const granule = 64 // hardware reads constants in blocks
			r.resources[i].Buffer = make(gpu.Buffer, ir.AlignUp(resource.Size, granule))
			copy(r.resources[i].Buffer, resource.Data)
		}
	}
	r.initializeAttributes()
	r.initializeBuiltIns()
}

func (r *Runner) resetWindow(t *Test) {
	newTarget := func(format gpu.Format) *gpu.Texture {
		return gpu.NewTexture(targets["2D"], format, t.window.X, t.window.Y, 1, 1)
	}
	if r.window.Size() == t.window {
		clear(r.window.Colors[0].Mips[0].Data)
	} else {
		r.window.Colors[0] = newTarget(gpu.RGBA8)
	}
	if r.window.Depth = nil; t.hasDepth {
		r.window.Depth = newTarget(gpu.R32F)
		r.window.Depth.Clear(image.Rectangle{Max: t.window}, gpu.Floats([4]float32{1}))
	}
}

// bind gives the pipeline what is now bound.
func (r *Runner) bind() {
	for i, resource := range r.program.resources {
		switch bound, binding := &r.resources[i], r.bindings[i]; resource.Kind {
		case ir.SampledTexture:
			*bound = r.textures[textureBinding{binding, resource.Image.Dim, resource.Image.Arrayed}].resource()
		case ir.Image:
			bound.Texture = r.images[binding]
		case ir.StorageBuffer:
			bound.Buffer = r.storage[binding]
		case ir.CounterBuffer:
			bound.Buffer = r.counters[binding]
		}
	}
	r.pipeline.Resources = r.resources
	if !r.program.linkage.Has(ir.Fragment) {
		for unit := range r.pipeline.Fixed.Textures {
			r.pipeline.Fixed.Textures[unit] = r.textures[textureBinding{unit: unit, dim: ir.Dim2D}].resource()
		}
	}
}
