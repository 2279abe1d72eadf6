// Package sim executes machine code for both processors of the Mali-400. It sees what a GPU sees, the
// bytes of each shader and the state that a driver programs, and knows nothing of how they were compiled.
//
// It refuses code that [gp.Check] or [pp.Check] refuses, and fails when a shader computes with a lane
// that nothing has written. Moving such a lane is no fault, and an output that is left so reads as zero.
//
// Arithmetic rounds to nearest even, the pixel processor's to half floats. The math functions are
// correctly rounded, which the hardware's are not.
package sim

import (
	"errors"
	"math"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/internal/simt"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/abi"
)

// A machine runs the shaders of one program.
type machine struct {
	gpu.NoGeometry
	vertexProcessor
	pixelProcessor
}

// New returns an executor for a program, given one binary for each of its stages. It is a [gpu.Narrow].
func New(binaries []target.Binary) (gpu.Executor, error) {
	m := new(machine)
	return m, simt.Load(binaries, func(code []byte, state *abi.State) error {
		switch {
		case len(state.Attributes) > abi.MaxAttributes || len(state.Samplers) > abi.MaxSamplers ||
			len(state.Uniforms) > abi.MaxUniforms(state.Stage) || state.StackRows > abi.MaxStackRows:
			return errLimits
		case state.Stage == ir.Vertex:
			return m.vertexProcessor.load(code, state)
		}
		return m.pixelProcessor.load(code, state)
	})
}

var errLimits = errors.New("the state exceeds the hardware's limits")

// Widened implements [gpu.Narrow].
func (m *machine) Widened() gpu.Executor {
	wide := &machine{pixelProcessor: m.pixelProcessor}
	wide.vertexProcessor.State, wide.vertexProcessor.program = m.vertexProcessor.State, m.vertexProcessor.program
	wide.wide, wide.pixelProcessor.uniforms, wide.pixels = true, nil, [4]pixel{}
	return wide
}

// A core is what the processors have in common.
type core struct {
	*abi.State
	env      *gpu.Env
	uniforms [][4]float32
	simt.Fault
}

func (c *core) failUnwritten() {
	if !c.env.ReadsUndefined {
		c.Failf("it uses a lane that nothing has written")
	}
}

// spendInterval is how many instructions may run between two charges to the budget.
const spendInterval = 1024

// The pipeline that is simulated clips before its own viewport transform, so the simulator gives the
// shader some viewport, and undoes it afterwards.
var viewportScale, viewportOffset = [3]float32{2, -4, 0.5}, [3]float32{0.5, 2, 0.0625}

// begin does what a driver does before a draw.
func (c *core) begin(env *gpu.Env) {
	c.env, c.Err, c.uniforms = env, nil, c.uniforms[:0]
	for _, words := range c.Uniforms {
		c.uniforms = append(c.uniforms, [4]float32{c.word(words[0]), c.word(words[1]), c.word(words[2]), c.word(words[3])})
	}
}

func (c *core) word(w abi.Word) float32 {
	bits, integer := w.Value, false
	switch resource := c.env.Resources.At(uint32(w.Resource)); w.Kind {
	case abi.Float, abi.Integer:
		bits, integer = uint32(resource.Buffer.Load(w.Value, 4)), w.Kind == abi.Integer
	case abi.SystemValue:
		value := ir.SystemValue(w.Resource)
		bits, integer = c.env.SystemValue(value, int(w.Value)), value.Type().IsInt()
	case abi.TextureSize:
		return float32(resource.Texture.Size(0)[w.Value])
	case abi.TextureScale:
		return 1 / float32(resource.Texture.Size(0)[w.Value])
	case abi.TextureLevels:
		return float32(resource.Texture.NumLevels())
	case abi.ViewportScale:
		return viewportScale[w.Value]
	case abi.ViewportOffset:
		return viewportOffset[w.Value]
	case abi.PointSizeLimit: // which the pipeline applies too
		return [2]float32{-math.MaxFloat32, math.MaxFloat32}[w.Value]
	}
	return converted(bits, integer)
}

func converted(bits uint32, integer bool) float32 {
	if integer {
		return float32(int32(bits))
	}
	return math.Float32frombits(bits)
}

// evaluate applies an op of the IR to floats.
func evaluate(op ir.Op, x, y float32) float32 {
	bits := op.Info().Eval(ir.Sizes{In: 32, Out: 32}, uint64(math.Float32bits(x)), uint64(math.Float32bits(y)), 0, 0)
	return math.Float32frombits(uint32(bits))
}

// RunWorkgroup implements [gpu.Executor].
func (*machine) RunWorkgroup(*gpu.Env, *gpu.Workgroup) error {
	return errors.New("the GPU has no compute shaders")
}

// SubgroupSize implements [gpu.Executor].
func (*machine) SubgroupSize(ir.Stage) int { return 4 }
