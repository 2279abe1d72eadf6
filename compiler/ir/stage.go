package ir

// A Stage is a place in the pipeline where a shader runs. Stages are ordered as data flows.
type Stage uint8

// The stages.
const (
	Vertex Stage = iota
	TessControl
	TessEval
	Geometry
	Fragment
	Compute

	NumStages
)

var stageNames = [NumStages]struct{ long, short string }{
	Vertex:      {"vertex", "VS"},
	TessControl: {"tess_control", "TCS"},
	TessEval:    {"tess_eval", "TES"},
	Geometry:    {"geometry", "GS"},
	Fragment:    {"fragment", "FS"},
	Compute:     {"compute", "CS"},
}

func (s Stage) String() string { return stageNames[s].long }

// Abbreviation returns the name that statistics use, such as "FS".
func (s Stage) Abbreviation() string { return stageNames[s].short }

// A StageSet is a set of stages.
type StageSet uint8

// The sets of one stage, and some others.
const (
	InVertex StageSet = 1 << iota
	InTessControl
	InTessEval
	InGeometry
	InFragment
	InCompute

	// Shapers come before the rasterizer, and those of them that take several vertices are Assemblers.
	Shapers    = InVertex | Assemblers
	Assemblers = InTessControl | InTessEval | InGeometry
	Drawing    = Shapers | InFragment
	AllStages  = Drawing | InCompute
)

// Has reports whether a stage is in the set.
func (s StageSet) Has(stage Stage) bool { return s>>stage&1 != 0 }
