package dxil

import (
	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/internal/llvm"
)

// collectFlags adds those that follow from the finished code. The validator wants no more and no fewer.
func (e *emitter) collectFlags() {
	const fewUAVs = 8
	set := func(flag container.Flags, needed bool) {
		if needed {
			e.flags |= flag
		}
	}
	var uavs uint32
	for i := range e.views {
		v := &e.views[i]
		uavs += pick.Bit[uint32](v.Class == container.UAV) * min(v.Count, fewUAVs+1)
		set(container.RawBuffers, v.Shape == container.RawBuffer)
	}
	set(container.ManyUAVs, uavs > fewUAVs)
	set(container.UAVsAtEveryStage, uavs > 0 && e.s.Stage < ir.Fragment)
	set(container.Doubles, e.Uses(llvm.Double))
	set(container.Int64Ops, e.Uses(llvm.I64))
	set(container.LowPrecision, e.Uses(llvm.Half) || e.Uses(llvm.I16))
	set(container.NativeLowPrecision, e.s.halves)
	set(container.EarlyDepthStencil, e.s.EarlyTests)
	e.flags |= e.pipeline.flags()
	// From shader model 6.7 on, having no flags at all would promise that writable views do not alias.
	set(container.NoRefactoring, e.flags == 0 && e.minor >= 7 && uavs > 0)
}

func (e *emitter) number(n uint32) llvm.Metadata { return e.Wrap(e.Int(n)) }

// numbers returns a node of i32s.
func (e *emitter) numbers(list ...uint32) llvm.Metadata {
	return e.nodeOf(len(list), func(i int) llvm.Metadata { return e.number(list[i]) })
}

// nodeOf returns a node of those of n items that are not null, or null if there are none.
func (e *emitter) nodeOf(n int, item func(i int) llvm.Metadata) (node llvm.Metadata) {
	first := len(e.nodes)
	for i := range n {
		if made := item(i); made != 0 {
			e.nodes = append(e.nodes, made)
		}
	}
	if len(e.nodes) > first {
		node, e.nodes = e.Node(e.nodes[first:]...), e.nodes[:first]
	}
	return node
}

// describe writes the metadata, and completes the container's description of the same things.
func (e *emitter) describe(entry, patch llvm.Value) {
	d := &e.pipeline
	e.Triple, e.Layout = "dxil-ms-dx", "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
	if e.s.halves {
		e.Layout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64"
	}
	d.Minor, d.Flags, d.WaveSize = e.minor, e.flags, e.requiredWaveSize()
	e.Name("dx.version", e.numbers(1, e.minor))
	e.Name("dx.valver", e.numbers(container.ValidatorMajor, container.ValidatorMinor))
	e.Name("dx.shaderModel", e.Node(e.String("psvsgshsdscs"[2*d.Stage:][:2]), e.number(6), e.number(e.minor)))

	var resources, signatures llvm.Metadata
	if len(e.views) > 0 {
		var lists [container.NumClasses]llvm.Metadata
		for _, class := range [...]container.Class{container.CBV, container.Sampler, container.SRV, container.UAV} {
			lists[class] = e.nodeOf(len(e.views), func(i int) llvm.Metadata { return e.describeView(&e.views[i], class) })
		}
		resources = e.Node(lists[:]...)
		e.Name("dx.resources", resources)
	}
	if len(d.inputs)+len(d.outputs)+len(d.perPatch) > 0 {
		signatures = e.Node(e.describeSignature(d.inputs, &d.Inputs), e.describeSignature(d.outputs, &d.Outputs), e.describeSignature(d.perPatch, &d.PerPatch))
	}
	e.Name("dx.entryPoints", e.Node(e.Wrap(entry), e.String(entryName), signatures, resources, e.describeStage(patch)))
}

// describeView returns null for one of another class.
func (e *emitter) describeView(v *view, class container.Class) llvm.Metadata {
	if v.Class != class {
		return 0
	}
	const texelTag, atomics64Tag = 0, 3
	e.pipeline.Ranges = append(e.pipeline.Ranges, v.Range)
	t := e.viewType(v)
	if v.Count != 1 {
		t = e.Array(t, v.Count*pick.Bit[uint32](v.Count != container.Unbounded))
	}
	fields := append(make([]llvm.Metadata, 0, 11), e.number(v.id), e.Wrap(e.Undef(e.Pointer(t, llvm.Private))), e.String(""),
		e.number(v.Space), e.number(v.Register), e.number(v.Count))
	switch class {
	case container.CBV:
		fields = append(fields, e.number(v.size))
	case container.Sampler:
		fields = append(fields, e.number(pick.Bit[uint32](v.Comparison)))
	case container.SRV:
		fields = append(fields, e.number(uint32(v.Shape)), e.number(0))
	case container.UAV:
		no := e.Wrap(e.bool(false))
		fields = append(fields, e.number(uint32(v.Shape)), e.Wrap(e.bool(v.coherent)), no, no)
	}
	var more llvm.Metadata
	if v.Texel != 0 {
		more = e.numbers(texelTag, uint32(v.Texel))
	} else if v.Atomics64 {
		more = e.numbers(atomics64Tag, 1)
	}
	return e.Node(append(fields, more)...)
}

// viewType returns a struct that stands for a view. Only the first field of a typed one means anything.
func (e *emitter) viewType(v *view) llvm.Type {
	switch t := typeOfComponent(v.Texel); {
	case v.Texel == 0:
		return e.Struct("Untyped", llvm.I32)
	case v.channels == 1:
		return e.Struct([...]string{"Int", "Float"}[pick.Bit[uint32](t == llvm.Float)], t)
	default:
		return e.Struct([...]string{"Int4", "Float4"}[pick.Bit[uint32](t == llvm.Float)], e.Vector(t, 4))
	}
}

func (e *emitter) describeSignature(s signature, elements *[]container.Element) llvm.Metadata {
	const streamTag, indexedTag, usedTag = 0, 2, 3
	small := func(n uint8) llvm.Metadata { return e.Wrap(e.byte(uint32(n))) }
	return e.nodeOf(len(s), func(id int) llvm.Metadata {
		v := &s[id].Element
		*elements = append(*elements, *v)
		more := make([]uint32, 0, 6)
		for _, tagged := range [...][2]uint8{{streamTag, v.Stream}, {indexedTag, v.Indexed}, {usedTag, v.Used}} {
			if tagged[1] != 0 {
				more = append(more, uint32(tagged[0]), uint32(tagged[1]))
			}
		}
		column := v.Column
		if v.Row == container.Unpacked {
			column = uint8(v.Row)
		}
		indices := e.nodeOf(int(v.Rows), func(row int) llvm.Metadata { return e.number(uint32(v.Index) + uint32(row)) })
		return e.Node(e.number(uint32(id)), e.String(v.Name), small(uint8(v.Type)), small(uint8(v.Semantic)), indices,
			small(uint8(v.Interpolation)), e.number(uint32(v.Rows)), small(v.Columns), e.number(uint32(v.Row)), small(column), e.numbers(more...))
	})
}

// describeStage returns the entry point's list of tags, each followed by its value.
func (e *emitter) describeStage(patch llvm.Value) llvm.Metadata {
	const flagsTag, geometryTag, domainTag, hullTag, threadsTag, waveSizeTag, waveRangeTag, maxFactor = 0, 1, 2, 3, 4, 11, 23, 64
	d, tags := &e.pipeline, make([]llvm.Metadata, 0, 6)
	if e.flags != 0 {
		tags = append(tags, e.number(flagsTag), e.Wrap(e.Const(llvm.I64, uint64(e.flags))))
	}
	switch d.Stage {
	case container.Geometry:
		tags = append(tags, e.number(geometryTag), e.numbers(d.InputPrimitive, d.OutputPoints, d.Streams, d.Topology, d.invocations))
	case container.Domain:
		tags = append(tags, e.number(domainTag), e.numbers(uint32(d.Domain), d.InputPoints))
	case container.Hull:
		partitioning := [...]uint32{ir.EqualSpacing: 1, ir.FractionalOdd: 3, ir.FractionalEven: 4}[d.spacing]
		tags = append(tags, e.number(hullTag), e.Node(e.Wrap(patch), e.number(d.InputPoints), e.number(d.OutputPoints),
			e.number(uint32(d.Domain)), e.number(partitioning), e.number(d.Topology), e.Wrap(e.float(maxFactor))))
	case container.Compute:
		tags = append(tags, e.number(threadsTag), e.numbers(d.Threads[:]...))
	}
	if d.WaveSize != 0 && e.minor < 8 {
		tags = append(tags, e.number(waveSizeTag), e.numbers(d.WaveSize))
	} else if d.WaveSize != 0 {
		tags = append(tags, e.number(waveRangeTag), e.numbers(d.WaveSize, 0, 0))
	}
	return e.nodeOf(len(tags), func(i int) llvm.Metadata { return tags[i] })
}
