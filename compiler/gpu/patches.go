package gpu

import (
	"slices"

	"github.com/shaderdb/shaderdb/compiler/internal/reuse"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// patchBatch fills a thread of hardware that shades a patch in each lane.
const patchBatch = 8

func (p *Pipeline) drawPatches() error {
	whole := p.stream[:len(p.stream)-len(p.stream)%p.PatchVertices]
	var id uint32
	for vertices := range slices.Chunk(whole, patchBatch*p.PatchVertices) {
		p.patches = reuse.Resized(p.patches, len(vertices)/p.PatchVertices)
		for i := range p.patches {
			patch := &p.patches[i]
			*patch = Patch{ID: id, In: vertices[i*p.PatchVertices:][:p.PatchVertices], Out: patch.Out}
			id++
		}
		if err := p.shadePatches(); err != nil {
			return err
		}
		for i := range p.patches {
			if err := p.drawPatch(&p.patches[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Pipeline) shadePatches() error {
	if p.linkage.Has(ir.TessControl) {
		for i := range p.patches {
			patch := &p.patches[i]
			patch.Out = reuse.Resized(patch.Out, int(p.linkage.execution[ir.TessControl].OutputVertices))
			clear(patch.Out)
		}
		return p.executor.ShadePatches(&p.Env, p.patches)
	}
	for i := range p.patches {
		patch := &p.patches[i]
		patch.Out = patch.Out[:0]
		for _, v := range patch.In {
			patch.Out = append(patch.Out, *v)
		}
		patch.PerPatch[ir.SlotTessOuter], patch.PerPatch[ir.SlotTessInner] = Floats(p.OuterLevels), Floats(p.InnerLevels)
	}
	return nil
}

func (p *Pipeline) drawPatch(patch *Patch) error {
	mesh := &p.tessellator
	mesh.run(&p.linkage.execution[ir.TessEval], patch.PerPatch[ir.SlotTessOuter].Floats(), patch.PerPatch[ir.SlotTessInner].Floats())
	if len(mesh.points) == 0 {
		return nil
	}
	p.domain = reuse.Resized(p.domain, len(mesh.points))
	for i, coord := range mesh.points {
		p.domain[i] = DomainPoint{Coord: coord}
	}
	if err := p.executor.ShadeDomain(&p.Env, patch, p.domain); err != nil {
		return err
	}
	for indices := range slices.Chunk(mesh.indices, mesh.corners) {
		var vertices [3]*Slots
		for i, index := range indices {
			vertices[i] = &p.domain[index].Out
		}
		if err := p.submit(patch.ID, vertices[:mesh.corners]); err != nil {
			return err
		}
	}
	return p.shadePrimitives()
}
