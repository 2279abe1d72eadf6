package result

import (
	"slices"
	"strings"
)

// Options are the settings that a run gave its compiler.
type Options struct {
	Disable         []string `json:"disable,omitempty"` // sorted
	Variant         []string `json:"variant,omitempty"` // sorted
	Validate        bool     `json:"validate,omitempty"`
	ForceSpill      bool     `json:"force_spill,omitempty"`
	Vulkan          bool     `json:"vulkan,omitempty"`
	FreezeConstants bool     `json:"freeze_constants,omitempty"`
}

// Flags returns the command-line flags that select o.
func (o Options) Flags() []string {
	var flags []string
	if len(o.Disable) > 0 {
		flags = append(flags, "--disable", strings.Join(o.Disable, ","))
	}
	if len(o.Variant) > 0 {
		flags = append(flags, "--variant", strings.Join(o.Variant, ","))
	}
	if o.ForceSpill {
		flags = append(flags, "--force-spill")
	}
	if o.FreezeConstants {
		flags = append(flags, "--freeze-constants")
	}
	if o.Vulkan {
		flags = append(flags, "--vulkan")
	}
	if o.Validate {
		flags = append(flags, "--validate")
	}
	return flags
}

// With returns the options that either selects.
func (o Options) With(more Options) Options {
	union := func(a, b []string) []string { return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b)))) }
	return Options{
		Disable: union(o.Disable, more.Disable), Variant: union(o.Variant, more.Variant),
		Validate: o.Validate || more.Validate, ForceSpill: o.ForceSpill || more.ForceSpill,
		Vulkan: o.Vulkan || more.Vulkan, FreezeConstants: o.FreezeConstants || more.FreezeConstants,
	}
}

func (o Options) String() string { return strings.Join(o.Flags(), " ") }

// SameCode reports whether a compiler must give the same code under o as under other.
func (o Options) SameCode(other Options) bool {
	return o.ForceSpill == other.ForceSpill && o.Vulkan == other.Vulkan && o.FreezeConstants == other.FreezeConstants &&
		slices.Equal(o.Disable, other.Disable) && slices.Equal(o.Variant, other.Variant)
}
