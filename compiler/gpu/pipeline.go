package gpu

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// Limits of the pipeline.
const (
	MaxViewports     = 16
	MaxClipPlanes    = 8
	MaxPatchVertices = 32
	MaxDrawVertices  = 1 << 16 // of one instance
	MaxWorkgroupSize = 1024
)

// A Pipeline runs draws and dispatches through a program. Its fields may change between them.
// It keeps its memory when it is reset.
type Pipeline struct {
	Env
	State

	linkage  *Linkage
	executor Executor
	scratch
}

// State is the settings of the fixed stages. They follow OpenGL: clip space has z from -w to
// w, and a triangle faces the front if it is counter-clockwise with y pointing up.
type State struct {
	Framebuffer Framebuffer
	// Observed, unless nil, holds the only pixels that anybody will look at. Fragments that
	// cannot affect those are not shaded.
	Observed  []image.Rectangle
	Viewports [MaxViewports]Viewport

	// PatchVertices is the size of an input patch. The levels serve where there is no control shader.
	PatchVertices int
	OuterLevels   [4]float32
	InnerLevels   [4]float32

	// ClipEnabled has a bit for each clip distance that counts. Where a program writes none,
	// they are those of ir.SlotClipVertex, or failing that of the position, from ClipPlanes.
	ClipEnabled uint8
	ClipPlanes  [MaxClipPlanes][4]float32

	ProvokeFirst     bool      // flat inputs come from a primitive's first vertex, not its last
	FlatColors       bool      // ir.SlotColor is flat, unless the fragment shader says otherwise
	TwoSidedColors   bool      // back faces take ir.SlotBackColor
	ProgramPointSize bool      // ir.SlotPointSize counts
	PolygonMode      FillStyle // of triangles

	DepthTest    bool
	DepthCompare Comparison

	Feedback Feedback
	Fixed    FixedFunction
}

// A Viewport is the part of the window that clip space maps to.
type Viewport struct{ X, Y, Width, Height float32 }

// A FillStyle is a way of drawing a triangle.
type FillStyle uint8

// The fill styles.
const (
	FillSolid FillStyle = iota
	FillEdges
	FillCorners
)

// scratch is memory that draws reuse.
type scratch struct {
	vertices    []Vertex
	stream      []*Slots
	patches     []Patch
	tessellator tessellator
	domain      []DomainPoint
	primitives  []Primitive // waiting for the geometry shader
	strip       []*Slots
	rasterizer
}

// Reset gives the pipeline a program, a framebuffer that every viewport covers, and OpenGL's initial state.
func (p *Pipeline) Reset(linkage *Linkage, executor Executor, target Framebuffer) {
	p.linkage, p.executor, p.Env = linkage, executor, Env{}
	p.State = State{
		Framebuffer:   target,
		PatchVertices: 3,
		OuterLevels:   [4]float32{1, 1, 1, 1},
		InnerLevels:   [4]float32{1, 1},
		DepthCompare:  Less,
		Fixed:         FixedFunction{Projection: Identity()},
	}
	size := target.Size()
	for i := range p.Viewports {
		p.Viewports[i] = Viewport{Width: float32(size.X), Height: float32(size.Y)}
	}
}

// A Draw is a run of vertices.
type Draw struct {
	Topology                Topology
	First, Count, Instances int
	// Fetch sets the attributes of a vertex, whose ID and Instance are given.
	Fetch func(*Vertex)
}

// Draw sends vertices down the pipeline.
func (p *Pipeline) Draw(d Draw) error {
	if err := p.check(d); err != nil || d.Count == 0 {
		return err
	}
	size := p.Framebuffer.Size()
	p.FirstVertex, p.FramebufferSize = uint32(d.First), [2]uint32{uint32(size.X), uint32(size.Y)}
	p.primitives = p.primitives[:0]
	for instance := range d.Instances {
		if err := p.shadeVertices(d, instance); err != nil {
			return err
		}
		if err := p.drawInstance(d.Topology); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) check(d Draw) error {
	switch {
	case d.Count < 0 || d.Count > MaxDrawVertices:
		return fmt.Errorf("a draw takes up to %d vertices, not %d", MaxDrawVertices, d.Count)
	case (d.Topology == Patches) != p.linkage.Has(ir.TessEval):
		return errors.New("patches are drawn with a tessellation evaluation shader, and nothing else is")
	case !p.linkage.execution[ir.Fragment].BlendModes.Has(p.BlendEquation):
		return errors.New("the fragment shader does not support the blend equation")
	case p.PatchVertices < 1 || p.PatchVertices > MaxPatchVertices:
		return fmt.Errorf("a patch has from 1 to %d vertices, not %d", MaxPatchVertices, p.PatchVertices)
	}
	return nil
}

func (p *Pipeline) shadeVertices(d Draw, instance int) error {
	p.vertices, p.stream = reuse.Resized(p.vertices, d.Count), p.stream[:0]
	clear(p.vertices)
	for i := range p.vertices {
		v := &p.vertices[i]
		v.ID, v.Instance = uint32(d.First+i), uint32(instance)
		d.Fetch(v)
		p.stream = append(p.stream, &v.Out)
	}
	if err := p.Spend(d.Count); err != nil {
		return err
	}
	if !p.linkage.Has(ir.Vertex) {
		p.Fixed.shadeVertices(p.vertices)
		return nil
	}
	return p.executor.ShadeVertices(&p.Env, p.vertices)
}

func (p *Pipeline) drawInstance(topology Topology) error {
	if topology == Patches {
		return p.drawPatches()
	}
	for id, indices := range topology.assemble(len(p.stream), p.ProvokeFirst) {
		var vertices [6]*Slots
		for i, index := range indices {
			vertices[i] = p.stream[index]
		}
		if err := p.submit(uint32(id), vertices[:len(indices)]); err != nil {
			return err
		}
	}
	return p.shadePrimitives()
}

// Dispatch runs a grid of workgroups. The size counts only if the shader leaves it open.
func (p *Pipeline) Dispatch(count, size [3]uint32) error {
	if !p.linkage.Has(ir.Compute) {
		return errors.New("the program has no compute shader")
	}
	if fixed := p.linkage.execution[ir.Compute].WorkgroupSize; fixed[0] != 0 {
		size = [3]uint32{uint32(fixed[0]), uint32(fixed[1]), uint32(fixed[2])}
	}
	if n := float64(size[0]) * float64(size[1]) * float64(size[2]); n < 1 || n > MaxWorkgroupSize {
		return fmt.Errorf("a workgroup has from 1 to %d invocations, not %v", MaxWorkgroupSize, n)
	}
	if slices.Contains(count[:], 0) {
		return nil
	}
	for z := range count[2] {
		for y := range count[1] {
			for x := range count[0] {
				group := Workgroup{ID: [3]uint32{x, y, z}, Count: count, Size: size}
				if err := errors.Join(p.Spend(1), p.executor.RunWorkgroup(&p.Env, &group)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
