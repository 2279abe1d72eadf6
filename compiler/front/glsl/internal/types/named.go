package types

import (
	"fmt"
	"sync"

	"github.com/shaderdb/shaderdb/compiler/front/glsl/internal/lang"
)

// A Named is a type that a keyword spells.
type Named struct {
	Name     string
	Type     *Type
	Need     lang.Need
	Reserved Since // dialects that keep the word even if they lack the type
}

// Keywords returns every built-in type.
var Keywords = sync.OnceValue(func() []Named {
	named := []Named{
		{Name: "void", Type: Scalar(Void)},
		{Name: AtomicCounter.Name, Type: AtomicCounter, Need: lang.Need{lang.AtomicCounters, lang.OpenGL}, Reserved: Since{420, 300}},
	}
	return appendOpaque(appendBasic(named))
})

// Since holds the first version of each family in which something holds, or 0.
type Since struct{ Desktop, ES int }

func appendBasic(named []Named) []Named {
	for k := Bool; k <= Double; k++ {
		for i := range 16 {
			t := Matrix(k, 1+i/4, 1+i%4)
			if t.Name == "" {
				continue
			}
			n := Named{Name: t.Name, Type: t}
			switch k {
			case Uint:
				n.Need = lang.Need{lang.Integers}
			case Int64, Uint64:
				n.Need = lang.Need{lang.Int64}
			case Double:
				n.Need = lang.Need{lang.Doubles}
				if !t.IsMatrix() {
					n.Reserved = Since{110, 100}
				}
			}
			if t.IsMatrix() && t.Rows == t.Cols {
				named = append(named, n)
				n.Name += fmt.Sprint("x", t.Rows)
			}
			if t.IsMatrix() {
				n.Need = n.Need.And(lang.V120)
			}
			named = append(named, n)
		}
	}
	return named
}

var shapes = [...]struct {
	name           string
	dim            Dim
	arrayed        bool
	need           lang.Need
	reserved       Since // the float sampler and its shadow form
	shadow, images bool
}{
	{"1D", Dim1D, false, lang.Need{lang.Desktop}, Since{110, 100}, true, true},
	{"2D", Dim2D, false, lang.Need{}, Since{110, 100}, true, true},
	{"3D", Dim3D, false, lang.Need{lang.Texture3D}, Since{110, 100}, false, true},
	{"Cube", Cube, false, lang.Need{}, Since{130, 300}, true, true},
	{"2DRect", Rect, false, lang.Need{lang.TextureRectangle}, Since{110, 100}, true, true},
	{"1DArray", Dim1D, true, lang.Need{lang.Desktop, lang.TextureArrays}, Since{130, 300}, true, true},
	{"2DArray", Dim2D, true, lang.Need{lang.TextureArrays}, Since{130, 300}, true, true},
	{"CubeArray", Cube, true, lang.Need{lang.CubeArrays}, Since{400, 310}, true, true},
	{"Buffer", Buffered, false, lang.Need{lang.TextureBuffers}, Since{130, 300}, false, true},
	{"2DMS", Multisampled, false, lang.Need{lang.Multisample}, Since{150, 300}, false, true},
	{"2DMSArray", Multisampled, true, lang.Need{lang.MultisampleArrays}, Since{150, 300}, false, true},
	{"ExternalOES", External, false, lang.Need{lang.ExternalTextures}, Since{}, false, false},
}

func appendOpaque(named []Named) []Named {
	add := func(name string, k Kind, tex Texture, need lang.Need, reserved Since) {
		named = append(named, Named{name, &Type{Kind: k, Texture: tex, Size: 1, Name: name}, need, reserved})
	}
	for _, s := range shapes {
		tex := Texture{Dim: s.dim, Arrayed: s.arrayed, Texel: Float}
		add("sampler"+s.name, Sampler, tex, s.need, s.reserved)
		if s.shadow {
			shadow, need := tex, s.need.And(lang.ShadowSamplers)
			if shadow.Shadow = true; s.dim == Cube {
				need = need.And(lang.Integers)
			}
			add("sampler"+s.name+"Shadow", Sampler, shadow, need, s.reserved)
		}
		if !s.images {
			continue
		}
		for prefix, texel := range texelPrefixes {
			bare := Texture{Dim: s.dim, Arrayed: s.arrayed, Texel: texel, Role: BareTexture}
			add(prefix+"texture"+s.name, Sampler, bare, s.need.And(lang.Vulkan), Since{})
		}
		image := lang.Need{lang.Images}
		switch {
		case s.dim == Dim1D || s.dim == Rect || s.dim == Multisampled:
			image = image.And(lang.Desktop)
		case s.dim == Buffered:
			image = image.And(lang.BufferImages)
		case s.dim == Cube && s.arrayed:
			image = image.And(lang.CubeArrayImages)
		}
		add("image"+s.name, Image, tex, image, Since{130, 300})
		for i, prefix := range [...]string{"i", "u"} {
			tex.Texel = Int + Kind(i)
			add(prefix+"sampler"+s.name, Sampler, tex, s.need.And(lang.Integers), Since{max(s.reserved.Desktop, 140), 300})
			add(prefix+"image"+s.name, Image, tex, image, Since{130, 300})
		}
	}
	for prefix, texel := range texelPrefixes {
		need := lang.Need{lang.Vulkan, lang.InFragment}
		add(prefix+"subpassInput", Sampler, Texture{Dim: Dim2D, Arrayed: true, Texel: texel, Role: Subpass}, need, Since{})
		add(prefix+"subpassInputMS", Sampler, Texture{Dim: Multisampled, Arrayed: true, Texel: texel, Role: Subpass}, need, Since{})
	}
	add("sampler", Sampler, Texture{Texel: Float, Role: BareSampler}, lang.Need{lang.Vulkan}, Since{})
	add("samplerShadow", Sampler, Texture{Texel: Float, Shadow: true, Role: BareSampler}, lang.Need{lang.Vulkan}, Since{})
	return named
}

func texelPrefixes(yield func(string, Kind) bool) {
	_ = yield("", Float) && yield("i", Int) && yield("u", Uint)
}
