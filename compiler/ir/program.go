package ir

import "iter"

// A Program is a set of linked shaders. It keeps its memory when it is reset.
type Program struct {
	// Resources lists what the application binds. Textures come first, so that their
	// indices suit hardware with few samplers.
	Resources []Resource `text:"-"`
	// Arguments lists those of a kernel.
	Arguments []Argument `text:"-"`
	// Captures lists the outputs of the last stage before the rasterizer that transform feedback records.
	Captures       []Capture `text:"-"`
	CaptureStrides [4]uint32
	// Separable says that the interface between stages must stay as it is.
	Separable bool
	// Vulkan says that the sets and bindings of the resources are those of descriptors.
	Vulkan bool
	// PortableOnly says that the program was read for a portable target, and has a feature that only such a target takes.
	PortableOnly bool

	shaders [NumStages]Shader
	present [NumStages]bool
}

// A Resource is one buffer, texture, sampler or image. An array has one for each element.
type Resource struct {
	Kind         ResourceKind `text:"-"`
	Name         string       // with its subscripts, as the API spells it
	Set, Binding uint32       // for GL, the unit or the binding point
	Image        ImageType
	Size         uint32       // of a buffer, without any unsized array
	Data         []byte       // what the start of the default block, or of a kernel's ProgramData, holds before the application sets anything
	Sampler      SamplerState // of a kernel's sampler

	// For Vulkan's descriptors.
	Element    uint32 // its place in the array at its binding
	Unsized    bool   // that array's length is not the shader's to say
	Separate   bool   // a texture that comes without a sampler
	Subpass    bool   // a texture that is an input attachment, and is fetched only at the fragment's own place
	Attachment uint8  // the index of that attachment
}

// HeapSet is the Set of the resources in a descriptor heap. Their Element is the index there, in
// descriptors of their own kind. Samplers have a heap of their own.
const HeapSet = 1<<32 - 1

// A ResourceKind is a kind of binding.
type ResourceKind uint8

// The kinds of resource.
const (
	SampledTexture ResourceKind = iota // with its sampler, unless the shader names another
	Sampler
	Image
	DefaultBlock // GL's loose uniforms; Vulkan's push constants
	UniformBuffer
	StorageBuffer
	CounterBuffer // GL's atomic counters
	Tensor        // of a foreign type
)

// A Capture is a run of components of one slot that goes to a transform-feedback buffer.
type Capture struct {
	Slot             Slot
	Component, Count uint8
	Buffer, Stream   uint8
	Offset           uint32
}

// Reset empties the program.
func (p *Program) Reset() {
	*p = Program{Resources: p.Resources[:0], Arguments: p.Arguments[:0], Captures: p.Captures[:0], shaders: p.shaders}
}

// NewShader gives the program an empty shader for a stage.
func (p *Program) NewShader(stage Stage) *Shader {
	s := &p.shaders[stage]
	*s = Shader{Stage: stage, Funcs: s.Funcs[:0], Vars: s.Vars[:0], ConstantData: s.ConstantData[:0]}
	p.present[stage] = true
	return s
}

// Remove drops the shader of a stage.
func (p *Program) Remove(stage Stage) { p.present[stage] = false }

// Shader returns the shader of a stage, or nil.
func (p *Program) Shader(stage Stage) *Shader {
	if !p.present[stage] {
		return nil
	}
	return &p.shaders[stage]
}

// Shaders yields the shaders in pipeline order.
func (p *Program) Shaders() iter.Seq[*Shader] {
	return func(yield func(*Shader) bool) {
		for stage := range NumStages {
			if p.present[stage] && !yield(&p.shaders[stage]) {
				return
			}
		}
	}
}

// A Shader is the code and the variables of one stage.
type Shader struct {
	Stage Stage      `text:"-"`
	Funcs []*Func    `text:"-"`
	Vars  []Variable `text:"-"`
	Execution
	// SpecConstants describes those that the code may hold, in order of their ids.
	SpecConstants []SpecConstant `text:"-"`
	// Foreign lists the operations that foreign ops name. Graph is nil but for a data graph.
	Foreign []*Foreign `text:"-"`
	Graph   *Graph     `text:"-"`

	// Subroutines names the functions that a subroutine uniform can choose, by the index that it holds.
	Subroutines []string

	// What lowering left in memory: the bytes of Private and Shared variables, and the Constant ones.
	ScratchSize, SharedSize uint32
	ConstantData            []byte
}

// Execution holds the settings that a shader gives its stage.
type Execution struct {
	// Tessellation and geometry.
	InputPrimitive  Primitive // of a geometry shader; the domain of an evaluation shader
	OutputPrimitive Primitive // of a geometry shader
	OutputVertices  uint16    // of a control shader's patch; the most that a geometry shader emits
	Invocations     uint8     // of a geometry shader, at least 1
	InputVertices   uint8     // of a control shader's patch, if a variant has fixed that
	Spacing         Spacing
	Clockwise       bool
	PointMode       bool

	// The lengths of the arrays of distances that the shader writes, or that a fragment shader reads.
	ClipDistances, CullDistances uint8

	// Fragment.
	EarlyTests bool
	PerSample  bool     // runs once a sample
	BlendModes BlendSet // the advanced equations that the shader can apply to its colour
	DepthBound DepthBound
	// ColorFormat, if it is not 0, is a format that holds every float colour of the shader without loss.
	ColorFormat ImageFormat
	FullQuads   bool // helpers fill every quad, whether or not there are derivatives
	// QuadDerivatives says that derivatives hold wherever a whole quad is active, whatever the rest of its primitive does.
	QuadDerivatives bool
	// PostDepthCoverage says that the mask of covered samples is the one that the early tests leave.
	PostDepthCoverage bool
	// ReadsShadingRate says that the shader asks how many pixels a fragment covers, and has been told one.
	ReadsShadingRate bool
	Interlock        Interlock

	// Compute. All zero if the dispatch chooses.
	WorkgroupSize [3]uint16
	// Kernel marks OpenCL's kind of compute shader. Its exact divisions must hold for the largest divisors too.
	Kernel bool
	// SubgroupSize is the one that a compute shader requires, or 0.
	SubgroupSize uint8
	Quads        QuadLayout

	// Float controls. Each is the sum of the bit sizes that it applies to. Other sizes may do either.
	KeepDenorms, FlushDenorms uint8
	RoundToEven, RoundToZero  uint8
	KeepSpecials              uint8 // signed zeros, infinities and NaNs, which the passes keep wherever an instruction is Exact

	// VolatileAccess says that some access to memory is volatile, whether or not a variable is.
	VolatileAccess bool

	// Reconverges promises that invocations which part ways join again where the region ends.
	Reconverges Reconvergence
}

// GroupInvocations returns how many invocations a workgroup has, or 0 if the dispatch chooses.
func (e *Execution) GroupInvocations() int {
	return int(e.WorkgroupSize[0]) * int(e.WorkgroupSize[1]) * int(e.WorkgroupSize[2])
}

// A Reconvergence says where a shader relies on invocations joining again.
type Reconvergence uint8

// The kinds of reconvergence. Zero leaves it to the API's own rules.
const (
	WhereUniform Reconvergence = iota + 1 // after a region that the whole subgroup entered together
	Everywhere
)

// A DepthBound is what a fragment shader promises of the depth that it writes, against the one that it was given.
type DepthBound uint8

// The bounds.
const (
	DepthAny DepthBound = iota
	DepthGreater
	DepthLess
	DepthUnchanged
)

// A Primitive is a kind of geometry.
type Primitive uint8

// The primitives.
const (
	NoPrimitive Primitive = iota
	Points
	Lines
	LinesAdjacency
	LineStrip
	Triangles
	TrianglesAdjacency
	TriangleStrip
	Quads
	Isolines
)

// Vertices returns how many vertices a geometry shader receives with the primitive.
func (p Primitive) Vertices() int {
	return [Isolines + 1]int{Points: 1, Lines: 2, LinesAdjacency: 4, Triangles: 3, TrianglesAdjacency: 6}[p]
}

// A Spacing is how the tessellator divides an edge.
type Spacing uint8

// The spacings.
const (
	EqualSpacing Spacing = iota
	FractionalEven
	FractionalOdd
)

// Entry returns the function at which the shader starts.
func (s *Shader) Entry() *Func { return s.Funcs[0] }

// NewFunc adds a function, whose Params and Result the caller sets before building it.
func (s *Shader) NewFunc(name string) (FuncID, *Func) {
	id := len(s.Funcs)
	if id < cap(s.Funcs) && s.Funcs[:id+1][id] != nil {
		s.Funcs = s.Funcs[:id+1]
	} else {
		s.Funcs = append(s.Funcs, new(Func))
	}
	f := s.Funcs[id]
	f.Name, f.Params, f.Result, f.Imported = name, f.Params[:0], Void, false
	f.reset()
	return FuncID(id), f
}

// NewVar adds a variable.
func (s *Shader) NewVar(v Variable) VarID {
	s.Vars = append(s.Vars, v)
	return VarID(len(s.Vars) - 1)
}

// Pointee returns the type of what a pointer in one of the shader's functions points to.
func (s *Shader) Pointee(f *Func, pointer Value) *DataType {
	switch in := f.Inst(pointer); in.Op {
	case OpVar:
		return s.Vars[in.Imm].Type
	case OpMember:
		return s.Pointee(f, in.args[0]).Fields[in.Imm].Type
	case OpIndex:
		return s.Pointee(f, in.args[0]).Elem
	default:
		return f.Params[in.Imm].Pointee
	}
}

// ReadsUndefined reports whether a value that was never set may reach a computation. Such a
// program is valid, and its other results still count.
func (p *Program) ReadsUndefined() bool {
	var uses Uses
	for s := range p.Shaders() {
		f := s.Entry()
		uses.Compute(f)
		for v := range f.End() {
			if f.Op(v) == OpUndef && uses.Live(v) {
				return true
			}
		}
	}
	return false
}
