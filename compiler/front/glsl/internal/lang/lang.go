// Package lang says what each dialect of GLSL contains.
//
// The rest of the front end never asks for a version number or an extension. It asks for a
// Feature, which a version includes or an extension grants, and both are stated here as tables.
package lang

import (
	"fmt"
	"slices"

	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A Version is what a #version directive selects.
type Version struct {
	Number        int // such as 330
	ES            bool
	Compatibility bool // the compatibility profile, asked for by name
}

// The version numbers that are accepted.
var (
	DesktopVersions = []int{110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460}
	ESVersions      = []int{100, 300, 310, 320}
)

// Supported reports whether v is a version of the language.
func (v Version) Supported() bool {
	if v.ES {
		return slices.Contains(ESVersions, v.Number)
	}
	return slices.Contains(DesktopVersions, v.Number)
}

func (v Version) String() string {
	if v.ES {
		return fmt.Sprintf("GLSL ES %d.%02d", v.Number/100, v.Number%100)
	}
	return fmt.Sprintf("GLSL %d.%02d", v.Number/100, v.Number%100)
}

// AtLeast compares v with the number given for its family. Zero stands for no version at all.
func (v Version) AtLeast(desktop, es int) bool {
	if v.ES {
		return es != 0 && v.Number >= es
	}
	return desktop != 0 && v.Number >= desktop
}

// Options are the part of a dialect that a source does not state itself.
type Options struct {
	Strict bool
	Vulkan bool // the source follows GL_KHR_vulkan_glsl
	Open   bool // its specialization constants may stay open
}

// A Dialect is the language of one source: its version, stage and extensions, as features.
type Dialect struct {
	Version
	Stage ir.Stage
	Options
	has [numFeatures]bool
}

// Has reports whether the source may use f.
func (d *Dialect) Has(f Feature) bool { return d.has[f] }

// A Need is a set of features that must all be present. Unused places hold Always.
type Need [4]Feature

// Meets reports whether the source has every feature of n.
func (d *Dialect) Meets(n Need) bool {
	return d.has[n[0]] && d.has[n[1]] && d.has[n[2]] && d.has[n[3]]
}

// And returns n with more features.
func (n Need) And(features ...Feature) Need {
	for _, f := range features {
		if !slices.Contains(n[:], f) {
			n[slices.Index(n[:], Always)] = f
		}
	}
	return n
}

// HasSmallTypes reports whether the source may use numbers of fewer than 32 bits.
func (d *Dialect) HasSmallTypes() bool { return d.has[Int8] || d.has[Int16] || d.has[Halves] }

// SetVersion gives d the features of v and no extensions.
func (d *Dialect) SetVersion(v Version) {
	d.Version = v
	for f := range features {
		d.has[f] = v.AtLeast(int(features[f].desktop), int(features[f].es))
	}
	d.has[InVertex+Feature(d.Stage)] = true
	if !v.ES && (v.Number < 140 || v.Compatibility || v.Number == 140 && !d.Strict) {
		d.has[Compatibility] = true
	}
	d.has[OldOutputs] = d.has[Compatibility] || !v.AtLeast(420, 300)
	d.has[OldTextures] = d.has[OldOutputs]
	d.has[TextureLod] = d.has[TextureLod] || d.Stage == ir.Vertex
	if !d.Strict && !v.ES {
		d.has[Subset120], d.has[ImplicitConversions] = true, true
	}
	if d.has[OpenGL], d.has[Vulkan] = !d.Vulkan, d.Vulkan; d.Vulkan {
		d.has[Compatibility], d.has[OldOutputs], d.has[OldTextures] = false, false, false
		d.has[Bindings], d.has[AttribLocations], d.has[VaryingLocations], d.has[EnhancedLayouts] = true, true, true, true
	}
}

// Enable adds the features of e.
func (d *Dialect) Enable(e *Extension) {
	for _, f := range e.grants {
		d.has[f] = true
	}
}

// Requirement says in words what would give a source of this family the feature f.
func (d *Dialect) Requirement(f Feature) string {
	switch f {
	case OpenGL:
		return "is not part of Vulkan's GLSL"
	case Vulkan:
		return "needs Vulkan's dialect of GLSL, which is an option of the compiler"
	}
	var ways []string
	if n := int(features[f].desktop); n != 0 && !d.ES {
		ways = append(ways, Version{Number: n}.String())
	}
	if n := int(features[f].es); n != 0 && d.ES {
		ways = append(ways, Version{Number: n, ES: true}.String())
	}
	for i := range Extensions {
		if e := &Extensions[i]; e.AvailableIn(d) && slices.Contains(e.grants, f) {
			ways = append(ways, e.Name)
			break
		}
	}
	if i := slices.IndexFunc(Extensions[:], func(e Extension) bool { return slices.Contains(e.grants, f) }); ways == nil && i >= 0 && Extensions[i].NeedsVulkan() {
		return "needs " + Extensions[i].Name + ", in Vulkan's dialect of GLSL"
	}
	switch len(ways) {
	case 0:
		return "is not part of " + d.String()
	case 1:
		return "needs " + ways[0]
	}
	return "needs " + ways[0] + " or " + ways[1]
}
