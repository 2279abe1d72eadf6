package foz

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/shaderdb/shaderdb/compiler"
)

// A Kind is a type of Vulkan object, as an archive's JSON names it.
type Kind string

// The kinds.
const (
	Sampler          Kind = "samplers"
	SetLayout        Kind = "setLayouts"
	PipelineLayout   Kind = "pipelineLayouts"
	Module           Kind = "shaderModules"
	RenderPass       Kind = "renderPasses"
	RenderPass2      Kind = "renderPasses2"
	GraphicsPipeline Kind = "graphicsPipelines"
	ComputePipeline  Kind = "computePipelines"
)

// A Reference names an object.
type Reference struct {
	Kind Kind
	Hash Hash
}

// A Capture is all that a driver needs to create a pipeline again.
type Capture struct {
	Application Application
	Pipeline    Reference
	// Object returns a module's code, or the JSON of any other object's create info. A reference to
	// a [RenderPass] may turn out to be of the kind [RenderPass2].
	Object func(Reference) (Kind, []byte, error)
}

// An Application is what a program told the driver about itself. Drivers have workarounds for
// names, and robustness puts checks in the code.
type Application struct {
	Name, Engine           string
	Version, EngineVersion uint32
	Robustness
}

// Robustness holds the features that make accesses out of bounds safe, each 0 or 1.
type Robustness struct {
	RobustBufferAccess, RobustImageAccess, RobustBufferAccess2, RobustImageAccess2, NullDescriptor uint32
}

// Capture prepares to read a pipeline and its state. The archive must stay open while it is used.
func (x *Index) Capture(r io.ReaderAt, hash Hash) (*Capture, error) {
	c := &Capture{Pipeline: Reference{GraphicsPipeline, hash}, Object: func(wanted Reference) (Kind, []byte, error) { return x.object(r, wanted) }}
	switch x.pipelines[hash].tag {
	case rayTracingTag:
		return nil, &compiler.UnsupportedError{Feature: "ray tracing"}
	case computeTag:
		c.Pipeline.Kind = ComputePipeline
	}
	if x.application.size == 0 {
		return c, nil
	}
	payload, err := x.application.read(r)
	if err != nil {
		return nil, err
	}
	var document struct {
		ApplicationInfo struct {
			ApplicationName, EngineName       string
			ApplicationVersion, EngineVersion uint32
		}
		PhysicalDeviceFeatures struct {
			Robustness
			PNext []json.RawMessage
		}
	}
	err = json.Unmarshal(payload, &document)
	info, features := document.ApplicationInfo, document.PhysicalDeviceFeatures
	c.Application = Application{info.ApplicationName, info.EngineName, info.ApplicationVersion, info.EngineVersion, features.Robustness}
	for i := 0; i < len(features.PNext) && err == nil; i++ {
		err = json.Unmarshal(features.PNext[i], &c.Application.Robustness)
	}
	return c, err
}

func (x *Index) object(r io.ReaderAt, wanted Reference) (Kind, []byte, error) {
	if wanted.Kind == Module {
		code, err := x.module(r, wanted.Hash)
		return Module, code, err
	}
	rec, ok := x.state[wanted]
	if wanted.Kind == GraphicsPipeline || wanted.Kind == ComputePipeline {
		rec, ok = x.pipelines[wanted.Hash]
	}
	if ok {
		payload, err := rec.read(r)
		var document map[Kind]json.RawMessage
		if err == nil {
			err = json.Unmarshal(payload, &document)
		}
		kind := wanted.Kind
		if kind == RenderPass && document[RenderPass2] != nil {
			kind = RenderPass2
		}
		var objects map[Hash]json.RawMessage
		if err == nil && document[kind] != nil {
			err = json.Unmarshal(document[kind], &objects)
		}
		if object := objects[wanted.Hash]; object != nil || err != nil {
			return kind, object, err
		}
	}
	return "", nil, fmt.Errorf("the archive's %s lack %v", wanted.Kind, wanted.Hash)
}
