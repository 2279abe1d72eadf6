package foz

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/bits"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Pipeline is all that an archive has of a pipeline's shaders.
type Pipeline struct {
	Stages []Stage
	// Library says that the stages are to be linked with others later.
	Library bool
	// Unsupported names the feature that the pipeline belongs to, if its stages are not the compiler's.
	Unsupported string
}

// A Stage is one shader of a pipeline.
type Stage struct {
	Stage           ir.Stage
	Entry           string
	Module          []byte
	Specializations []compiler.Specialization
	SubgroupSize    uint32 // that it requires, or 0
}

// createInfo is what matters here of the JSON for any kind of pipeline.
type createInfo struct {
	Flags  uint64
	Stage  *stageInfo
	Stages []stageInfo
	PNext  []struct{ Libraries []Hash }
}

type stageInfo struct {
	Name               string
	Module             Hash
	Stage              uint32 // a bit, in the order of the IR's stages
	PNext              []struct{ RequiredSubgroupSize uint32 }
	SpecializationInfo struct {
		Data       []byte
		MapEntries []struct{ ConstantID, Offset, Size uint32 }
	}
}

const libraryFlag = 1 << 11

// maxParts bounds the stages and libraries of a pipeline, which also ends a cycle of libraries.
const maxParts = 32

// Pipeline reads a pipeline, with the libraries that it links, from the archive that x indexes.
func (x *Index) Pipeline(r io.ReaderAt, hash Hash) (*Pipeline, error) {
	p, count := new(Pipeline), 0
	for parts := []Hash{hash}; len(parts) > 0; parts = parts[1:] {
		info, err := x.createInfo(r, parts[0], p)
		if err != nil {
			return nil, err
		}
		if parts[0] == hash {
			p.Library = info.Flags&libraryFlag != 0
		}
		for _, next := range info.PNext {
			parts = append(parts, next.Libraries...)
		}
		if count += 1 + len(info.Stages); count > maxParts {
			return nil, errors.New("the pipeline has too many stages and libraries")
		}
		for _, s := range info.Stages {
			if err := x.addStage(r, p, &s); err != nil {
				return nil, err
			}
		}
	}
	return p, nil
}

func (x *Index) createInfo(r io.ReaderAt, hash Hash, p *Pipeline) (createInfo, error) {
	rec, ok := x.pipelines[hash]
	switch {
	case !ok:
		return createInfo{}, fmt.Errorf("the archive has no pipeline %v", hash)
	case rec.tag == rayTracingTag:
		p.Unsupported = "ray tracing"
		return createInfo{}, nil
	}
	payload, err := rec.read(r)
	if err != nil {
		return createInfo{}, err
	}
	var document struct{ GraphicsPipelines, ComputePipelines map[Hash]createInfo }
	if err := json.Unmarshal(payload, &document); err != nil {
		return createInfo{}, fmt.Errorf("pipeline %v: %w", hash, err)
	}
	if info, ok := document.ComputePipelines[hash]; ok && info.Stage != nil {
		return createInfo{Stages: []stageInfo{*info.Stage}}, nil
	}
	return document.GraphicsPipelines[hash], nil
}

func (x *Index) addStage(r io.ReaderAt, p *Pipeline, info *stageInfo) (err error) {
	s := Stage{Stage: ir.Stage(bits.TrailingZeros32(info.Stage)), Entry: info.Name}
	if s.Stage >= ir.NumStages {
		p.Unsupported = "mesh shading"
		return nil
	}
	for _, next := range info.PNext {
		s.SubgroupSize = max(s.SubgroupSize, next.RequiredSubgroupSize)
	}
	data := info.SpecializationInfo.Data
	for _, e := range info.SpecializationInfo.MapEntries {
		var word [8]byte
		if uint64(e.Offset)+uint64(e.Size) > uint64(len(data)) {
			return fmt.Errorf("specialization constant %d lies outside its data", e.ConstantID)
		}
		copy(word[:], data[e.Offset:][:e.Size])
		s.Specializations = append(s.Specializations, compiler.Specialization{ID: e.ConstantID, Bits: binary.LittleEndian.Uint64(word[:])})
	}
	s.Module, err = x.module(r, info.Module)
	p.Stages = append(p.Stages, s)
	return err
}

func (x *Index) module(r io.ReaderAt, hash Hash) ([]byte, error) {
	rec, ok := x.modules[hash]
	if !ok {
		return nil, fmt.Errorf("the archive has no shader module %v", hash)
	}
	payload, err := rec.read(r)
	if err != nil {
		return nil, err
	}
	text, varints, _ := bytes.Cut(payload, []byte{0})
	var document struct {
		ShaderModules map[Hash]struct {
			Code                     []byte // in older archives
			VarintOffset, VarintSize uint32
		}
	}
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, fmt.Errorf("shader module %v: %w", hash, err)
	}
	info := document.ShaderModules[hash]
	if uint64(info.VarintOffset)+uint64(info.VarintSize) > uint64(len(varints)) {
		return nil, fmt.Errorf("shader module %v is cut short", hash)
	}
	for varints = varints[info.VarintOffset:][:info.VarintSize]; len(varints) > 0; {
		word, n := binary.Uvarint(varints)
		if n <= 0 || word > math.MaxUint32 {
			return nil, fmt.Errorf("shader module %v has a damaged word", hash)
		}
		info.Code, varints = binary.LittleEndian.AppendUint32(info.Code, uint32(word)), varints[n:]
	}
	return info.Code, nil
}
