package harness

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"time"

	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/harness/driver"
	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/harness/worker"
	"github.com/shaderdb/shaderdb/internal/plain"
)

// AllTargets stands, among the names of drivers, for all of a build's own targets.
const AllTargets = "all"

// DriverTimeLimit is a driver's default, in place of [worker.DefaultLimits]. LLVM takes 8 s for one shader that has shipped.
const DriverTimeLimit = 30 * time.Second

// A crew is one kind of worker. A build's own targets share one, and each driver has its own.
type crew struct {
	config worker.Config
	setup  setup
}

// crews returns those that compile the workload with a build.
func (w Workload) crews(b Build) ([]crew, error) {
	this, err := os.Executable()
	if err != nil {
		return nil, err
	}
	names, drivers := w.Targets, w.Drivers
	if b.Driver != nil {
		names, drivers = []string{string(b.Driver.API)}, map[string]driver.Target{string(b.Driver.API): *b.Driver}
	} else if len(names) == 0 && b.Folder != "" {
		names, drivers = []string{string(w.likelyAPI())}, driver.Builtin()
	}
	var crews []crew
	own := crew{w.workerConfig(b), setup{Options: b.Options}}
	for i, name := range names {
		t, isDriver := drivers[name]
		if !isDriver {
			own.setup.Targets = append(own.setup.Targets, name)
		} else if !slices.Contains(names[:i], name) {
			t.Folder = cmp.Or(b.Folder, t.Folder)
			c := crew{w.workerConfig(Build{Executable: this}), setup{Targets: []string{name}, Driver: &t}}
			c.config.Limits.CPU = cmp.Or(w.Limits.CPU, DriverTimeLimit)
			if c.config.Env, err = t.Environment(b.Env); err != nil {
				return nil, fmt.Errorf("target %s: %w", name, err)
			}
			if c.config.Log != nil {
				c.config.Log = hushed{c.config.Log}
			}
			crews = append(crews, c)
		}
	}
	switch usesOwn := len(names) == 0 || len(own.setup.Targets) > 0; {
	case usesOwn && b.Folder != "":
		return nil, fmt.Errorf("a folder of libraries serves drivers, and %q is none; choose gl, vulkan or a target of shaderdb.toml", own.setup.Targets[0])
	case usesOwn:
		if slices.Contains(own.setup.Targets, AllTargets) {
			own.setup.Targets = nil
		}
		return append([]crew{own}, crews...), nil
	case b.Executable != this:
		return nil, fmt.Errorf("the target %s is a driver, so a build must be a folder of its libraries, and not an executable", names[0])
	case len(b.Options.Flags()) > 0:
		return nil, fmt.Errorf("%s is for our own compiler; a driver takes its options from the environment", b.Options)
	}
	return crews, nil
}

// chatter matches what drivers say again and again, and harmlessly, when they have no GPU.
var chatter = regexp.MustCompile(`(?m)^(DRM_SHIM: unhandled|DRM_IOCTL_GET_CAP: unhandled|ac_compute_device_uuid's output).*\n`)

// hushed passes on whatever else a driver prints, such as the dumps that its variables ask for.
type hushed struct{ io.Writer }

func (h hushed) Write(text []byte) (int, error) {
	_, err := h.Writer.Write(chatter.ReplaceAll(text, nil))
	return len(text), err
}

// likelyAPI returns the one for which the corpus was written.
func (w Workload) likelyAPI() driver.API {
	if len(w.Files) > 0 && corpus.IsSPIRV(w.Files[0].Path) {
		return driver.Vulkan
	}
	return driver.GL
}

func openDriver(s setup) (about, func(job) reply, error) {
	name := s.Targets[0]
	c, err := s.Driver.Open()
	if err != nil {
		return about{}, nil, fmt.Errorf("target %s: %w", name, err)
	}
	return about{[]result.Target{{Name: name, Hardware: plain.Line(c.Hardware), Driver: plain.Line(cmp.Or(c.Version, "unknown"))}}}, func(j job) (r reply) {
		script, hash, err := j.parse()
		var compiled *driver.Compiled
		if r.Hash = hash; err == nil {
			compiled, err = c.Compile(script)
		}
		if err != nil {
			r.Outcomes = []result.Outcome{failure(name, j.Path, err)}
			return r
		}
		r.Outcomes = []result.Outcome{{Target: name, Status: result.OK, Shaders: compiled.Shaders, Messages: compiled.Messages}}
		r.Metrics, r.Compiling = compiled.Metrics, compiled.CPU
		return r
	}, nil
}

// join adds to a run the targets of another of the same workload. It keeps the programs that both reached.
func join(run, other *result.Run) {
	run.Targets, run.Complete = append(run.Targets, other.Targets...), run.Complete && other.Complete
	run.Programs = slices.DeleteFunc(run.Programs, func(p result.Program) bool { return other.Program(p.Name) == nil })
	for i := range run.Programs {
		p := &run.Programs[i]
		more := other.Program(p.Name)
		p.CPU, p.Outcomes = p.CPU+more.CPU, append(p.Outcomes, more.Outcomes...)
	}
}
