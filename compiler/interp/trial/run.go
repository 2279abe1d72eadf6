package trial

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/interp"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// The counts fill some threads of every width and leave the last one partly empty.
const (
	numVertices      = 12
	numPatches       = 3
	pointsPerPatch   = 4
	numTriangles     = 3
	quadsPerTriangle = 9
	numWorkgroups    = 2
)

// A recipe settles the inputs of a trial.
type recipe struct {
	number    uint64 // the seed
	triangles int
	faint     bool // see source
	sized     bool // whether the source has extents
}

// A run is one side of a trial: its inputs, and what each stage made of them.
type run struct {
	recipe
	source
	executor gpu.Executor
	tracker  *interp.Tracker // nil for a candidate
	env      gpu.Env

	vertices   []gpu.Vertex
	patches    []gpu.Patch
	points     []gpu.DomainPoint
	primitives []gpu.Primitive
	stream     []*gpu.Slots // the vertices that the latest stage gave
	quads      [][]gpu.Quad // by triangle
}

func (pl *plan) newRun(how recipe) *run {
	r := &run{recipe: how, source: source{rand.New(rand.NewPCG(0, how.number)), pl, styles[how.number%uint64(len(styles))], how.faint, nil}}
	if how.sized {
		r.extents = extents[how.number/2%uint64(len(extents))]
	}
	r.env = gpu.Env{FramebufferSize: [2]uint32{160, 120}}
	// Half the trials leave the colour unblended, where its bounds are tightest.
	if s := pl.program.Shader(ir.Fragment); s != nil && s.BlendModes != 0 && r.IntN(2) == 0 {
		if e := ir.BlendEquation(r.IntN(int(ir.NumBlendEquations))); s.BlendModes.Has(e) {
			r.env.BlendEquation = e
		}
	}
	if how.number%2 == 1 {
		r.env.FirstVertex, r.env.BaseVertex, r.env.BaseInstance, r.env.DrawID = 2, 2, 1, 3
	}
	return r
}

// execute runs every stage. The reference, which may be this run, says which vertices are worth passing on.
func (r *run) execute(e gpu.Executor, budget int64, reference *trial) error {
	r.executor, r.env.Budget = e, budget
	if reference.run == r {
		r.tracker = reference.tracker
	}
	r.env.Resources = r.resources(reference.env.Resources)
	if r.has(ir.Compute) {
		return r.dispatch()
	}
	if err := r.shadeVertices(); err != nil {
		return err
	}
	if r.has(ir.TessControl) || r.has(ir.TessEval) {
		if err := r.tessellate(); err != nil {
			return err
		}
	}
	if r.has(ir.Geometry) {
		if err := r.shadePrimitives(reference); err != nil {
			return err
		}
	}
	if r.has(ir.Fragment) && len(r.stream) > 0 {
		return r.shadeFragments(reference.run)
	}
	return nil
}

func (r *run) has(stage ir.Stage) bool { return r.plan.program.Shader(stage) != nil }

// give sets an input that no shader computes.
func (r *run) give(slots *gpu.Slots, index, value uint32) {
	if *word(slots, index) = value; r.tracker != nil {
		r.tracker.Given(slots, index)
	}
}

func (r *run) giveSlot(slots *gpu.Slots, slot ir.Slot, value gpu.Vec4) {
	for c, x := range value {
		r.give(slots, 4*uint32(slot)+uint32(c), x)
	}
}

// giveInputs makes up what the first stage reads.
func (r *run) giveInputs(slots *gpu.Slots) {
	for _, f := range r.plan.inputs {
		bits := r.scalar(f.scalar)
		for k := range uint32(f.scalar.Bytes()+3) / 4 {
			r.give(slots, f.offset+k, uint32(bits>>(32*k)))
		}
	}
}

func word(s *gpu.Slots, index uint32) *uint32 { return &s[index/4][index%4] }

func (r *run) copySlots(to, from *gpu.Slots) {
	if *to = *from; r.tracker != nil {
		r.tracker.Forward(to, from)
	}
}

func (r *run) dispatch() error {
	w := gpu.Workgroup{Count: [3]uint32{numWorkgroups, 1, 1}, Size: [3]uint32{6, 3, 2}}
	if r.plan.first.Kernel {
		w.Size, w.SharedBytes = r.kernelGroup(), r.passArguments()
	}
	if fixed := r.plan.first.WorkgroupSize; fixed[0] != 0 {
		w.Size = [3]uint32{uint32(fixed[0]), uint32(fixed[1]), uint32(fixed[2])}
	}
	axis := int(r.number % 4)
	if axis == 3 || r.plan.first.Kernel && w.Size[axis] == 1 && axis > 0 { // one group alone, for shaders whose groups would race
		axis, w.Count[0] = 0, 1
	}
	w.Count[0], w.Count[axis] = w.Count[axis], w.Count[0]
	for w.ID[axis] = range w.Count[axis] {
		if err := r.executor.RunWorkgroup(&r.env, &w); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) shadeVertices() error {
	count := numVertices
	if control := r.plan.program.Shader(ir.TessControl); control != nil {
		// Most control shaders expect a vertex for each of their invocations.
		count = max(count, numPatches*int(control.OutputVertices))
	}
	r.vertices = make([]gpu.Vertex, count)
	for i := range r.vertices {
		v := &r.vertices[i]
		v.ID, v.Instance = r.env.FirstVertex+uint32(i), uint32(r.number%3)
		r.stream = append(r.stream, &v.Out)
		if r.has(ir.Vertex) {
			r.giveInputs(&v.In)
		} else {
			r.giveInputs(&v.Out)
		}
	}
	if !r.has(ir.Vertex) {
		return nil
	}
	return r.executor.ShadeVertices(&r.env, r.vertices)
}

func (r *run) tessellate() error {
	r.patches = make([]gpu.Patch, numPatches)
	patchVertices := len(r.stream) / numPatches
	control := r.plan.program.Shader(ir.TessControl)
	for i := range r.patches {
		patch := &r.patches[i]
		patch.ID, patch.In = uint32(i), r.stream[i*patchVertices:][:patchVertices]
		if control != nil {
			patch.Out = make([]gpu.Slots, control.OutputVertices)
			continue
		}
		patch.Out = make([]gpu.Slots, patchVertices)
		for k, v := range patch.In {
			r.copySlots(&patch.Out[k], v)
		}
		if r.plan.first.Stage == ir.TessEval {
			r.giveInputs(&patch.PerPatch)
		}
		r.giveSlot(&patch.PerPatch, ir.SlotTessOuter, gpu.Floats([4]float32{1, 2, 3, 4}))
		r.giveSlot(&patch.PerPatch, ir.SlotTessInner, gpu.Floats([4]float32{5, 6}))
	}
	if control != nil {
		if err := r.executor.ShadePatches(&r.env, r.patches); err != nil {
			return err
		}
	}
	r.stream = nil
	if r.has(ir.TessEval) {
		return r.shadeDomain()
	}
	return nil
}

func (r *run) shadeDomain() error {
	r.points = make([]gpu.DomainPoint, len(r.patches)*pointsPerPatch)
	for i := range r.points {
		// Like a tessellator's, these coordinates can be subtracted from 1 exactly.
		u, v := float32(r.IntN(129))/256, float32(r.IntN(129))/256
		if r.points[i].Coord = [3]float32{u, v}; r.plan.program.Shader(ir.TessEval).InputPrimitive == ir.Triangles {
			r.points[i].Coord[2] = 1 - u - v
		}
		r.stream = append(r.stream, &r.points[i].Out)
	}
	for i := range r.patches {
		if err := r.executor.ShadeDomain(&r.env, &r.patches[i], r.points[i*pointsPerPatch:][:pointsPerPatch]); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) shadePrimitives(reference *trial) error {
	shader := r.plan.program.Shader(ir.Geometry)
	for vertices := range slices.Chunk(r.stream, max(shader.InputPrimitive.Vertices(), 1)) {
		id := uint32(len(r.primitives))
		for invocation := range uint32(max(shader.Invocations, 1)) {
			r.primitives = append(r.primitives, gpu.Primitive{ID: id, Invocation: invocation, In: vertices})
		}
	}
	if r.stream = nil; len(r.primitives) == 0 {
		return nil
	}
	if err := r.executor.ShadePrimitives(&r.env, r.primitives); err != nil {
		return err
	}
	for i := range r.primitives {
		model, emitted := &reference.primitives[i], r.primitives[i].Emitted
		if reference.tracker.LostPrimitive(model) {
			continue
		}
		for k := range min(len(model.Emitted), len(emitted)) {
			if model.Emitted[k].Stream == 0 {
				r.stream = append(r.stream, &emitted[k].Out)
			}
		}
	}
	return nil
}

func (r *run) shadeFragments(reference *run) error {
	for triangle := range r.triangles {
		picked, w, ok := r.pickVertices(triangle, reference)
		if !ok {
			break
		}
		setup, quads := r.placeTriangle(w)
		for k := range setup.Vertices {
			v := new(gpu.Slots)
			r.copySlots(v, r.stream[picked[k]])
			r.rasterizeInputs(v, triangle)
			setup.Vertices[k], setup.Flat = v, v
		}
		r.quads = append(r.quads, quads)
		if err := r.executor.ShadeQuads(&r.env, setup, quads); err != nil {
			return err
		}
	}
	return nil
}

// pickVertices returns a triangle's vertices in the stream. If their corners are to have their own w, it
// returns that too, and takes vertices whose w are alike, as those of a small triangle would be.
func (r *run) pickVertices(triangle int, reference *run) (picked [3]int, w []float64, ok bool) {
	if !r.plan.keepsW {
		for k := range picked {
			picked[k] = (triangle*len(r.stream)/r.triangles + k) % len(r.stream)
		}
		return picked, nil, true
	}
	wOf := func(i int) float64 { return float64(reference.stream[i][ir.SlotPosition].Float(3)) }
	order := make([]int, min(len(r.stream), len(reference.stream)))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(wOf(i), wOf(j)) })
	var fit [][3]int
	for ; len(order) >= 3; order = order[1:] {
		if ratio := wOf(order[0]) / wOf(order[2]); 0.5 < ratio && ratio < 2 {
			fit = append(fit, [3]int(order))
		}
	}
	if len(fit) == 0 {
		return picked, nil, false
	}
	picked = fit[triangle*len(fit)/r.triangles]
	return picked, []float64{wOf(picked[0]), wOf(picked[1]), wOf(picked[2])}, true
}

// rasterizeInputs does to a vertex what the stages before a fragment shader do.
func (r *run) rasterizeInputs(v *gpu.Slots, triangle int) {
	r.giveSlot(v, ir.SlotPointCoord, gpu.Floats([4]float32{r.Float32(), r.Float32(), 0, 1}))
	if !r.has(ir.Geometry) {
		r.giveSlot(v, ir.SlotPrimitiveID, gpu.Vec4{uint32(triangle)})
	}
	for index := 4 * uint32(ir.SlotColor); index < 4*uint32(ir.SlotBackColor); index++ {
		color := word(v, index)
		*color = math.Float32bits(min(max(math.Float32frombits(*color), 0), 1))
	}
}

// placeTriangle returns a triangle of 8 to 100 pixels a side, and a grid of quads on it.
// It makes up the w of its corners unless they are given.
func (r *run) placeTriangle(w []float64) (*gpu.Setup, []gpu.Quad) {
	x, y, size := r.between(0, 8), r.between(0, 8), 8*math.Exp2(r.between(0, 3.6))
	var corners [3][4]float64
	for k, offset := range [3][2]float64{{0, 0}, {1, 0.2}, {0.1, 1}} {
		corners[k] = [4]float64{x + size*offset[0], y + size*offset[1], r.Float64(), r.between(0.8, 1.25)}
		if w != nil {
			corners[k][3] = w[k]
		}
	}
	setup := gpu.NewSetup(corners)
	setup.FrontFacing = r.IntN(3) > 0
	quads := make([]gpu.Quad, quadsPerTriangle)
	step := max(2, size/5)
	for i := range quads {
		q := &quads[i]
		q.X, q.Y = int32(x+step*float64(i%3))&^1, int32(y+step*float64(i/3))&^1
		covered := 0b1111
		if r.IntN(4) == 0 {
			covered = 1 + r.IntN(covered)
		}
		for pixel := range q.Coverage {
			q.Coverage[pixel] = uint32(covered >> pixel & 1)
			if r.env.BlendEquation != ir.BlendNone {
				alpha := r.between(0.25, 1)
				channel := func() float32 { return float32(r.between(0, alpha)) }
				q.Behind[pixel] = gpu.Floats([4]float32{channel(), channel(), channel(), float32(alpha)})
				if format := r.plan.program.Shader(ir.Fragment).ColorFormat; format != 0 {
					var texel [16]byte // which is all that the render target can hold
					gpu.Pack(format, texel[:], q.Behind[pixel])
					q.Behind[pixel] = gpu.Unpack(format, texel[:])
				}
			}
		}
	}
	return setup, quads
}
