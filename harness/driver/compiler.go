package driver

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/corpus/foz"
	"github.com/shaderdb/shaderdb/harness/driver/gl"
	"github.com/shaderdb/shaderdb/harness/driver/vulkan"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/statslog"
	"github.com/shaderdb/shaderdb/harness/worker"
)

// A Compiler is a driver that has been loaded into this process, for good.
type Compiler struct {
	Hardware, Version string
	// Compile serves only the goroutine that opened the driver. The error is an
	// [*ir.UnsupportedError] for a program that the API or the driver cannot take.
	Compile func(*corpus.Script) (*Compiled, error)
}

// Compiled is what a driver says of a program. Drivers name their metrics as they go.
type Compiled struct {
	Shaders  []result.Shader
	Metrics  []result.Metric
	Messages []string // an OpenGL driver's words for each shader
	// CPU is the time of all threads, without that of starting a context or a device.
	CPU time.Duration
}

// Open loads the driver. The process must have been started in the target's [Target.Environment].
func (t Target) Open() (c *Compiler, err error) {
	if t.API == GL {
		c, err = openGL()
	} else {
		c, err = openVulkan()
	}
	if err != nil {
		return nil, err
	}
	return c, t.checkLoaded()
}

var softwareRenderer = regexp.MustCompile(`(?i)llvmpipe|softpipe|swrast|swiftshader|lavapipe|lvp`)

func fellBack(renderer, remedy string) error {
	return fmt.Errorf("no hardware driver answered, so the loader fell back to %s, which runs in software; if that is meant, %s", renderer, remedy)
}

func openGL() (*Compiler, error) {
	d, err := gl.Open()
	if err != nil {
		return nil, err
	}
	asked := softwareRenderer.MatchString(os.Getenv("GALLIUM_DRIVER")) ||
		slices.Contains([]string{"1", "true", "y", "yes"}, strings.ToLower(os.Getenv("LIBGL_ALWAYS_SOFTWARE")))
	if softwareRenderer.MatchString(d.Renderer) && !asked {
		return nil, fellBack(d.Renderer, "set LIBGL_ALWAYS_SOFTWARE=true")
	}
	return &Compiler{d.Renderer, d.Version, func(s *corpus.Script) (*Compiled, error) { return compileGL(d, s) }}, nil
}

func compileGL(d *gl.Driver, script *corpus.Script) (*Compiled, error) {
	p, err := script.Program()
	if err != nil {
		return nil, err
	}
	if p.Sources[0].Language == front.SPIRV {
		return nil, &ir.UnsupportedError{Feature: "SPIR-V, which is for a Vulkan driver"}
	}
	if err := d.Use(gl.ProfileFor(p, script.Require)); err != nil {
		return nil, err
	}
	start := worker.CPUTime()
	messages, err := d.Compile(p, script.Require)
	c := &Compiled{CPU: worker.CPUTime() - start}
	if err != nil {
		return nil, err
	}
	var reader statslog.Messages
	for _, message := range messages {
		shader, err := reader.Shader(message)
		if err != nil {
			return nil, fmt.Errorf("the driver's statistics cannot be read: %w: %s", err, message)
		} else if shader != nil {
			shader.Code = result.Hash(xxhash.Sum64String(message)) // the code itself is not to be had
			c.Shaders, c.Messages = append(c.Shaders, *shader), append(c.Messages, message)
		}
	}
	c.Metrics = reader.Metrics()
	return c, nil
}

// A replayer keeps a device for the application whose pipelines it last compiled.
type replayer struct {
	device      *vulkan.Device
	application foz.Application
}

func openVulkan() (*Compiler, error) {
	r := new(replayer)
	if err := r.use(foz.Application{}); err != nil {
		return nil, err
	}
	named := cmp.Or(os.Getenv("VK_DRIVER_FILES"), os.Getenv("VK_ICD_FILENAMES"))
	asked := !strings.Contains(named, ":") && softwareRenderer.MatchString(named[strings.LastIndexByte(named, '/')+1:])
	if r.device.Software && !asked {
		return nil, fellBack(r.device.Hardware, "name it alone in VK_DRIVER_FILES")
	}
	if !r.device.Software && !r.device.HasStatistics() {
		return nil, fmt.Errorf("%s lacks VK_KHR_pipeline_executable_properties, so it has no statistics", r.device.Name)
	}
	return &Compiler{r.device.Hardware, r.device.Driver, r.compile}, nil
}

func (r *replayer) use(application foz.Application) (err error) {
	if r.device != nil && application == r.application {
		return nil
	}
	if r.device != nil {
		r.device.Close()
	}
	r.application = application
	r.device, err = vulkan.OpenFor(application)
	return err
}

// A namedCapture is a pipeline to create, with the name of its entry point if its file has several.
type namedCapture struct {
	entry string
	*foz.Capture
}

func captures(script *corpus.Script) ([]namedCapture, error) {
	if capture, err := script.Capture(); capture != nil || err != nil {
		return []namedCapture{{"", capture}}, err
	}
	entries, err := script.Entries()
	var all []namedCapture
	for _, e := range entries {
		if e.Sources[0].Language != front.SPIRV {
			return nil, &ir.UnsupportedError{Feature: "input other than SPIR-V"}
		}
		capture, err := vulkan.Alone(e.Sources[0])
		if err != nil {
			return nil, err
		}
		all = append(all, namedCapture{e.Name, capture})
	}
	return all, err
}

func (r *replayer) compile(script *corpus.Script) (*Compiled, error) {
	all, err := captures(script)
	if err != nil {
		return nil, err
	}
	c := new(Compiled)
	var table statslog.Messages
	for _, capture := range all {
		if err := r.use(capture.Application); err != nil {
			return nil, err
		}
		start := worker.CPUTime()
		executables, err := r.device.Replay(capture.Capture)
		if c.CPU += worker.CPUTime() - start; err != nil {
			return nil, err
		}
		for _, e := range executables {
			shader, err := shaderOf(&table, capture.entry, e)
			if err != nil {
				return nil, err
			}
			c.Shaders = append(c.Shaders, shader)
		}
	}
	c.Metrics = table.Metrics()
	return c, nil
}

// shaderOf gives an executable the key and the metrics that it has in Fossilize's CSV.
func shaderOf(table *statslog.Messages, entry string, e vulkan.Executable) (result.Shader, error) {
	names, values := []string{"Subgroup size"}, []float64{float64(e.SubgroupSize)}
	var code uint64
	for _, s := range e.Statistics {
		if statslog.IsCodeHash(s.Name) {
			code = uint64(s.Value)
		} else if !statslog.IsHash(s.Name) {
			names, values = append(names, s.Name), append(values, s.Value)
		}
	}
	shader, err := table.Named(result.Key{Entry: entry, Stage: e.Name}, names, values)
	shader.Code = result.Hash(cmp.Or(code, xxhash.Sum64(fmt.Append(nil, values))))
	return shader, err
}
