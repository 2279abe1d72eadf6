package ir

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The text form writes every plain struct (an immediate, a resource, a variable, a shader's
// settings) as its fields that are not zero, in brackets: [slot=generic2, interp=flat].
// Reflection finds them, so a new field needs no new code here.

// attributes calls visit for each field of a struct that is written as an attribute.
func attributes(record reflect.Value, visit func(key string, field reflect.Value)) {
	for info, field := range record.Fields() {
		switch {
		case !info.IsExported() || info.Tag.Get("text") == "-":
		case field.Kind() == reflect.Struct:
			attributes(field, visit)
		default:
			visit(snakeCase(info.Name), field)
		}
	}
}

func snakeCase(name string) string {
	var text strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && !unicode.IsUpper(rune(name[i-1])) {
			text.WriteByte('_')
		}
		text.WriteRune(unicode.ToLower(r))
	}
	return text.String()
}

// formatAttributes returns the bracketed list for a struct, or nothing if the struct is zero.
func formatAttributes(record reflect.Value) string {
	var list []string
	attributes(record, func(key string, field reflect.Value) {
		switch {
		case field.IsZero() || field.Kind() == reflect.Slice && field.Len() == 0:
		case field.Kind() == reflect.Bool:
			list = append(list, key)
		default:
			list = append(list, key+"="+formatField(field))
		}
	})
	if len(list) == 0 {
		return ""
	}
	return "[" + strings.Join(list, ", ") + "]"
}

func formatField(field reflect.Value) string {
	var parts []string
	switch field.Kind() {
	case reflect.String:
		return strconv.Quote(field.String())
	case reflect.Slice:
		if names, ok := field.Interface().([]string); ok {
			return strconv.Quote(strings.Join(names, ","))
		}
		return hex.EncodeToString(field.Bytes())
	case reflect.Array:
		for _, element := range field.Seq2() {
			parts = append(parts, formatField(element))
		}
		return strings.Join(parts, "+")
	}
	names, isSet := spellings(field.Type())
	n := field.Uint()
	if isSet {
		for bit, name := range names {
			if n>>bit&1 != 0 {
				parts = append(parts, name)
			}
		}
		return strings.Join(parts, "+")
	}
	if n < uint64(len(names)) {
		return names[n]
	}
	return strconv.FormatUint(n, 10)
}

// parseField undoes formatField.
func parseField(field reflect.Value, text string) error {
	switch field.Kind() {
	case reflect.String:
		s, err := strconv.Unquote(text)
		field.SetString(s)
		return err
	case reflect.Slice:
		if field.Type().Elem().Kind() == reflect.String {
			names, err := strconv.Unquote(text)
			field.Set(reflect.ValueOf(strings.Split(names, ",")))
			return err
		}
		data, err := hex.DecodeString(text)
		field.SetBytes(data)
		return err
	case reflect.Array:
		for i, part := range strings.SplitN(text, "+", field.Len()) {
			if err := parseField(field.Index(i), part); err != nil {
				return err
			}
		}
		return nil
	}
	names, isSet := spellings(field.Type())
	for part := range strings.SplitSeq(text, "+") {
		i := slices.Index(names, part)
		switch {
		case i >= 0 && isSet:
			field.SetUint(field.Uint() | 1<<i)
		case i >= 0:
			field.SetUint(uint64(i))
		case names != nil:
			return fmt.Errorf("unknown %s %q", snakeCase(field.Type().Name()), part)
		default:
			n, err := strconv.ParseUint(text, 0, field.Type().Bits())
			field.SetUint(n)
			return err
		}
	}
	return nil
}

// spellings returns the names of a type's values, or of its bits if it is a set.
func spellings(t reflect.Type) (names []string, isSet bool) {
	switch reflect.Zero(t).Interface().(type) {
	case ModeSet:
		return modeNames[:], true
	case VarFlags:
		return strings.Fields("per_vertex compact invariant coherent non_writable restrict deferred own_interp non_readable placed volatile passed"), true
	case Flags:
		return strings.Fields("exact relaxed non_uniform read_only"), true
	case Mode:
		names = modeNames[:]
	case Stage:
		names = allNames(NumStages)
	case Op:
		names = allNames(NumOps)
	case Slot:
		names = allNames(NumSlots)
	case SystemValue:
		names = allNames(NumSystemValues)
	case AtomicOp:
		names = strings.Fields("none add imin imax umin umax and or xor swap compare_swap fadd fmin fmax fcompare_swap")
	case Scan:
		names = strings.Fields("all inclusive exclusive")
	case Interpolation:
		names = strings.Fields("smooth flat no_perspective")
	case Sampling:
		names = strings.Fields("center centroid own_sample sample offset")
	case Dim:
		names = strings.Fields("1d 2d 3d cube rect buffer")
	case TexelKind:
		names = strings.Fields("float int uint")
	case ResourceKind:
		names = strings.Fields("texture sampler image default_block uniform_buffer storage_buffer counter_buffer tensor")
	case ArgumentKind:
		names = argumentKindNames[:]
	case Addressing:
		names = strings.Fields("any edge border repeat mirror")
	case DepthBound:
		names = strings.Fields("any greater less unchanged")
	case Interlock:
		names = strings.Fields("none ordered_pixels unordered_pixels ordered_samples unordered_samples ordered_fragments unordered_fragments")
	case QuadLayout:
		names = strings.Fields("none square linear")
	case Reconvergence:
		names = strings.Fields("unstated where_uniform everywhere")
	case Spacing:
		names = strings.Fields("equal fractional_even fractional_odd")
	case Primitive:
		names = strings.Fields("none points lines lines_adjacency line_strip triangles triangles_adjacency triangle_strip quads isolines")
	}
	return names, false
}

func allNames[E ~uint8 | ~uint16](count E) (names []string) {
	for e := E(0); e < count; e++ {
		names = append(names, fmt.Sprint(e))
	}
	return names
}

var slotNames = [SlotGeneric]string{
	SlotPosition: "position", SlotPointSize: "point_size", SlotClipDistance: "clip_distance", SlotCullDistance: "cull_distance",
	SlotLayer: "layer", SlotViewport: "viewport", SlotPrimitiveID: "primitive_id", SlotClipVertex: "clip_vertex",
	SlotColor: "color", SlotBackColor: "back_color", SlotFogCoord: "fog_coord", SlotTexCoord: "tex_coord",
	SlotPointCoord: "point_coord", SlotTessOuter: "tess_outer", SlotTessInner: "tess_inner", SlotDepth: "depth",
	SlotStencil: "stencil", SlotSampleMask: "sample_mask", SlotBroadcastColor: "broadcast_color", SlotSecondColor: "second_color",
	SlotVertexFlags: "vertex_flags",
}

func (s Slot) String() string {
	switch {
	case s >= SlotPatch:
		return fmt.Sprint("patch", int(s-SlotPatch))
	case s >= SlotGeneric:
		return fmt.Sprint("generic", int(s-SlotGeneric))
	case slotNames[s] != "":
		return slotNames[s]
	}
	first := s
	for slotNames[first] == "" {
		first--
	}
	return fmt.Sprint(slotNames[first], int(s-first))
}

// record views an immediate as the struct that it holds, if it holds one.
func (imm *Imm) record(kind ImmKind) (record reflect.Value, ok bool) {
	switch kind {
	case ImmAccess:
		return viewAs[Access](imm), true
	case ImmIO:
		return viewAs[IO](imm), true
	case ImmImage:
		return viewAs[ImageAccess](imm), true
	case ImmBarrier:
		return viewAs[Barrier](imm), true
	case ImmReduction:
		return viewAs[Reduction](imm), true
	}
	return reflect.Value{}, false
}
