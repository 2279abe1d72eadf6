// Package variant builds into a program the fixed-function state that a GPU may lack, as a
// driver does when it compiles a variant of a shader for a draw.
//
// Each key is a change to the IR, made before any target sees it, so it means the same on all.
package variant

import (
	"fmt"
	"strconv"
	"strings"
)

// A Key says which state a variant has. The zero Key changes nothing.
type Key struct {
	Binning       bool
	TwoSided      bool
	FlatShading   bool
	ClampColors   bool
	HalfPrecision bool
	Unorm8        bool
	SwapRedBlue   bool
	StreamOut     bool
	HalfZ         bool
	FlipY         bool
	PatchVertices uint8
	Workgroup     [3]uint16
	SubgroupSize  uint8
	// The rest have a bit for each clip plane, or for each texture among the program's resources.
	ClipPlanes uint32
	Saturate   [3]uint32 // by coordinate
	SRGBASTC   uint32
}

// A Setting describes one part of a key.
type Setting struct {
	Name, Summary string

	flag func(*Key) *bool
	mask func(*Key) *uint32
}

// TakesMask reports whether the setting may be written NAME=MASK. Its name alone sets every bit.
func (s Setting) TakesMask() bool { return s.mask != nil }

// Settings lists the parts of a key.
func Settings() []Setting {
	return []Setting{
		{"binning", "Computes only where primitives go, and has no fragment shader.", func(k *Key) *bool { return &k.Binning }, nil},
		{"two-sided", "Back faces take the back colours.", func(k *Key) *bool { return &k.TwoSided }, nil},
		{"flat", "Colours whose interpolation is not stated are flat.", func(k *Key) *bool { return &k.FlatShading }, nil},
		{"clamp", "Vertex and fragment colours are clamped to [0, 1].", func(k *Key) *bool { return &k.ClampColors }, nil},
		{"half", "Fragment colours have the precision of half floats.", func(k *Key) *bool { return &k.HalfPrecision }, nil},
		{"rgba8", "Fragment colours are rounded for render targets of 8 normalized bits a channel.", func(k *Key) *bool { return &k.Unorm8 }, nil},
		{"swap-rb", "Fragment colours have red and blue swapped, for a GPU that renders only BGRA.", func(k *Key) *bool { return &k.SwapRedBlue }, nil},
		{"stream-out", "Every output before the rasterizer goes to feedback buffer 0.", func(k *Key) *bool { return &k.StreamOut }, nil},
		{"half-z", "Positions go from OpenGL's depths, -w to w, to those from 0 to w.", func(k *Key) *bool { return &k.HalfZ }, nil},
		{"flip-y", "Positions are turned upside down, for an API whose first row is at y = w.", func(k *Key) *bool { return &k.FlipY }, nil},
		{patchVertices, "Patches have this many vertices, as in patch-vertices=4.", nil, nil},
		{workgroup, "A shader that leaves the size of its workgroups open has this one, as in workgroup=8x8.", nil, nil},
		{subgroupSize, "A compute shader that requires no size of its subgroups has this one, as in subgroup-size=16.", nil, nil},
		{"clip-planes", "Clip distances are computed from the uniform gl_ClipPlane.", nil, func(k *Key) *uint32 { return &k.ClipPlanes }},
		{"saturate-s", "The first coordinate of a texture is clamped, as GL_CLAMP needs.", nil, func(k *Key) *uint32 { return &k.Saturate[0] }},
		{"saturate-t", "Likewise the second.", nil, func(k *Key) *uint32 { return &k.Saturate[1] }},
		{"saturate-r", "Likewise the third.", nil, func(k *Key) *uint32 { return &k.Saturate[2] }},
		{"srgb-astc", "A texture's alpha comes from a linear view, NAME_linear, since some samplers decode it as sRGB.", nil, func(k *Key) *uint32 { return &k.SRGBASTC }},
	}
}

// Parse reads settings such as "flat" and "clip-planes=0x3".
func Parse(settings []string) (Key, error) {
	if len(settings) == 0 {
		return Key{}, nil
	}
	key := new(Key)
	for _, text := range settings {
		if err := key.set(text); err != nil {
			return Key{}, err
		}
	}
	return *key, nil
}

func (k *Key) set(text string) error {
	name, value, hasValue := strings.Cut(text, "=")
	var names []string
	for _, s := range Settings() {
		switch names = append(names, s.Name); {
		case s.Name != name:
			continue
		case s.flag == nil && s.mask == nil:
			return k.setSize(name, value)
		case !s.TakesMask() && hasValue:
			return fmt.Errorf("the variant key %s takes no value", name)
		case !s.TakesMask():
			*s.flag(k) = true
		case !hasValue:
			*s.mask(k) = ^uint32(0)
		default:
			mask, err := strconv.ParseUint(value, 0, 32)
			if err != nil {
				return fmt.Errorf("the variant key %s takes a mask such as 0x3, not %q", name, value)
			}
			*s.mask(k) = uint32(mask)
		}
		return nil
	}
	return fmt.Errorf("unknown variant key %q; the keys are %s", name, strings.Join(names, ", "))
}

// The settings that take sizes.
const patchVertices, workgroup, subgroupSize = "patch-vertices", "workgroup", "subgroup-size"

func (k *Key) setSize(name, value string) error {
	parts, size, most := strings.Split(value, "x"), [3]uint16{1, 1, 1}, uint64(1024)
	wanted := "up to three sizes from 1 to 1024, such as 8x8"
	switch name {
	case patchVertices:
		parts, most, wanted = []string{value}, 32, "a number from 1 to 32"
	case subgroupSize:
		parts, most, wanted = []string{value}, 128, "a number from 1 to 128"
	}
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 16)
		if err != nil || n == 0 || n > most || i >= len(size) {
			return fmt.Errorf("the variant key %s takes %s, not %q", name, wanted, value)
		}
		size[i] = uint16(n)
	}
	switch name {
	case patchVertices:
		k.PatchVertices = uint8(size[0])
	case subgroupSize:
		k.SubgroupSize = uint8(size[0])
	default:
		k.Workgroup = size
	}
	return nil
}
