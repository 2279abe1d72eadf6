package types

import (
	"strings"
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

// Needs holds the feature that each kind of number needs.
var Needs = [Double + 1]lang.Feature{
	Int8: lang.Int8, Uint8: lang.Int8, Int16: lang.Int16, Uint16: lang.Int16, Uint: lang.Integers,
	Int64: lang.Int64, Uint64: lang.Int64, Half: lang.Halves, Double: lang.Doubles,
}

// sizedNames holds the other names of the kinds whose usual ones do not give their size: a scalar's, and the prefix of the rest.
var sizedNames = [Double + 1][2]string{Int: {"int32_t", "i32"}, Uint: {"uint32_t", "u32"}, Float: {"float32_t", "f32"}, Double: {"float64_t", "f64"}}

func appendBasic(named []Named) []Named {
	add := func(n Named) {
		if t := n.Type; t.IsMatrix() {
			if t.Rows == t.Cols {
				named = append(named, n)
				n.Name += "x" + n.Name[len(n.Name)-1:]
			}
			n.Need = n.Need.And(lang.V120)
		}
		named = append(named, n)
	}
	for k := Bool; k <= Double; k++ {
		for i := range 16 {
			t := Matrix(k, 1+i/4, 1+i%4)
			if t.Name == "" {
				continue
			}
			n := Named{Name: t.Name, Type: t, Need: lang.Need{Needs[k]}}
			if k == Double && !t.IsMatrix() {
				n.Reserved = Since{110, 100}
			}
			add(n)
			sized := sizedNames[k][0]
			if sized == "" {
				continue
			}
			if !t.IsScalar() {
				sized = sizedNames[k][1] + strings.TrimLeft(t.Name, "iud")
			}
			add(Named{Name: sized, Type: t, Need: n.Need.And(lang.ExplicitTypes)})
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
