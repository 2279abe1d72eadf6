package ir

// A BlendEquation is one of those of KHR_blend_equation_advanced. Similar ones are neighbours.
type BlendEquation uint8

// The equations.
const (
	BlendNone BlendEquation = iota
	BlendMultiply
	BlendScreen
	BlendExclusion
	BlendDarken
	BlendLighten
	BlendDifference
	BlendOverlay
	BlendHardLight
	BlendColorDodge
	BlendColorBurn
	BlendSoftLight
	BlendHue
	BlendSaturation
	BlendColor
	BlendLuminosity

	NumBlendEquations
)

// BlendNames holds the equations' names in GLSL, from BlendMultiply on.
var BlendNames = []string{
	"multiply", "screen", "exclusion", "darken", "lighten", "difference", "overlay", "hardlight",
	"colordodge", "colorburn", "softlight", "hsl_hue", "hsl_saturation", "hsl_color", "hsl_luminosity",
}

// A BlendSet has bit e-1 for each equation e.
type BlendSet uint16

// Has reports whether an equation is in the set. BlendNone always is.
func (s BlendSet) Has(e BlendEquation) bool { return (s<<1|1)>>e&1 != 0 }

// After returns the equations of the set that follow e.
func (s BlendSet) After(e BlendEquation) BlendSet { return s >> e << e }

// HasUpTo reports whether the set has e or an equation before it.
func (s BlendSet) HasUpTo(e BlendEquation) bool { return s.After(e) != s }
