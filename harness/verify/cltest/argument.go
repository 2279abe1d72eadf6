package cltest

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/harness/verify/internal/words"
)

// An argument is what a kernel is given, or what it must leave.
type argument struct {
	index  int
	output bool
	form   string // "buffer", "image", "sampler", or nothing for a value

	t      ir.Type
	signed bool
	length int        // in vectors
	data   gpu.Buffer // nil for NULL

	tolerance float64
	inUlps    bool

	image   image
	sampler ir.SamplerState
}

type image struct {
	width, height int
	format        gpu.Format
	kind, order   uint32 // as the API numbers them
}

// maxBytes bounds an argument.
const maxBytes = 64 << 20

func parseArgument(words []string, output bool) (a argument, err error) {
	if len(words) < 3 {
		return a, errors.New("an argument has an index, a type and values")
	}
	if a.index, err = strconv.Atoi(words[0]); err != nil {
		return a, err
	}
	a.output, a.length, words = output, 1, words[1:]
	if slices.Contains([]string{"buffer", "image", "sampler"}, words[0]) {
		a.form, words = words[0], words[1:]
	}
	if a.form == "sampler" {
		return a, a.parseSettings(words)
	}
	if err := a.parseType(words[0]); err != nil {
		return a, err
	}
	values, settings := words[1:], []string(nil)
	if i := slices.IndexFunc(values, func(w string) bool { return w == "tolerance" || strings.HasPrefix(w, "image_") }); i >= 0 {
		values, settings = values[:i], values[i:]
	}
	if err := a.parseSettings(settings); err != nil {
		return a, err
	}
	if a.form == "image" {
		a.length = a.image.width * a.image.height
	}
	if a.length < 1 || a.length > maxBytes/a.stride() {
		return a, errors.New("an argument has from one element to 64 MiB")
	}
	return a, a.parseValues(values)
}

var scalarTypes = map[string]ir.Type{"char": ir.I8, "short": ir.I16, "int": ir.I32, "long": ir.I64, "half": ir.F16, "float": ir.F32, "double": ir.F64}

// parseType reads one such as uint4[16].
func (a *argument) parseType(word string) (err error) {
	name, length, isArray := strings.Cut(strings.TrimSuffix(word, "]"), "[")
	scalar := strings.TrimRight(name, "0123456789")
	lanes, _ := strconv.Atoi(name[len(scalar):])
	t, known := scalarTypes[strings.TrimPrefix(scalar, "u")]
	if !known || !slices.Contains([]int{0, 2, 3, 4, 8, 16}, lanes) {
		return fmt.Errorf("unknown type %q", name)
	}
	if a.t, a.signed = t.WithLanes(max(lanes, 1)), scalar[0] != 'u'; isArray {
		a.length, err = strconv.Atoi(length)
	}
	return err
}

// stride returns the bytes of a vector. One of three lanes takes the room of four.
func (a *argument) stride() int {
	if a.t.Lanes() == 3 {
		return 4 * a.t.Bytes()
	}
	return a.t.Lanes() * a.t.Bytes()
}

func (a *argument) size() int { return a.length * a.stride() }

// offsetOf returns where a scalar is, counting all the lanes of all the vectors.
func (a *argument) offsetOf(i int) uint32 {
	return uint32(i/a.t.Lanes()*a.stride() + i%a.t.Lanes()*a.t.Bytes())
}

func (a *argument) parseValues(words []string) error {
	count := a.length * a.t.Lanes()
	switch keyword := strings.ToLower(strings.Join(words[:min(len(words), 1)], "")); {
	case keyword == "null":
		return nil
	case keyword == "random":
		a.data = make(gpu.Buffer, a.size())
		_, err := rand.NewChaCha8([32]byte{}).Read(a.data)
		return err
	case keyword == "repeat" && len(words) > 1:
		words = words[1:]
	case len(words) != count:
		return fmt.Errorf("there are %d values, for a type that has %d", len(words), count)
	}
	a.data = make(gpu.Buffer, a.size())
	for i := range count {
		bits, err := a.parseScalar(words[i%len(words)])
		if err != nil {
			return err
		}
		a.data.Store(a.offsetOf(i), a.t.Bytes(), bits)
	}
	return nil
}

func (a *argument) parseScalar(word string) (uint64, error) {
	bits, ok := words.Integer(word, a.t, true)
	if a.t.IsFloat() {
		bits, ok = words.Float(word, a.t)
	}
	if !ok {
		return 0, fmt.Errorf("%q is no number of the type %v", word, a.t.Scalar())
	}
	return bits, nil
}

// The channel types in the API's order, the orders that an executor has, and the ways of addressing.
var (
	channelTypes = strings.Fields(`SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 - - - SIGNED_INT8 SIGNED_INT16 SIGNED_INT32
		UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT`)
	channelOrders = map[string]uint32{"R": 0x10b0, "RG": 0x10b2, "RGBA": 0x10b5}
	encodings     = map[string]ir.Encoding{"SNORM": ir.EncodingSnorm, "UNORM": ir.EncodingUnorm, "SIGNED": ir.EncodingSint,
		"UNSIGNED": ir.EncodingUint, "HALF": ir.EncodingFloat, "FLOAT": ir.EncodingFloat}
	addressings = strings.Fields("NONE CLAMP_TO_EDGE CLAMP REPEAT MIRRORED_REPEAT")
)

const firstChannelType = 0x10d0

func (a *argument) parseSettings(words []string) (err error) {
	if n := len(words); n > 0 && words[n-1] == "ulp" {
		a.inUlps, words = true, words[:n-1]
	}
	for pair := range slices.Chunk(words, 2) {
		key, value, known := pair[0], pair[len(pair)-1], true
		switch key {
		case "tolerance":
			a.tolerance, err = strconv.ParseFloat(value, 64)
		case "image_type":
			known = value == "2d"
		case "image_width":
			a.image.width, err = parseExtent(value)
		case "image_height":
			a.image.height, err = parseExtent(value)
		case "image_channel_order":
			a.image.order, known = channelOrders[value]
		case "image_channel_data_type":
			family, _, _ := strings.Cut(value, "_")
			kind := slices.Index(channelTypes, value)
			a.image.kind, known = firstChannelType+uint32(kind), kind >= 0 && a.t.Lanes() <= 4 && a.t.Bits() <= 32
			a.image.format = ir.FormatOf(a.t.Lanes(), a.t.Bits(), encodings[family])
		case "normalized_coords":
			a.sampler.Unnormalized = value == "0"
		case "addressing_mode":
			mode := slices.Index(addressings, value)
			a.sampler.Addressing, known = ir.Addressing(mode), mode >= 0
		case "filter_mode":
			a.sampler.Linear, known = value == "LINEAR", value == "LINEAR" || value == "NEAREST"
		default:
			known = false
		}
		if !known {
			err = fmt.Errorf("unknown setting %q", strings.Join(pair, " "))
		}
		if err != nil {
			return err
		}
	}
	if a.form == "image" && a.image.format.Encoding() == 0 {
		return errors.New("an image needs its image_channel_data_type")
	}
	return nil
}

func parseExtent(word string) (int, error) {
	n, err := strconv.ParseUint(word, 10, 16)
	return int(n), err
}

// A Mismatch is an expectation that does not hold.
type Mismatch struct{ message string }

func (m *Mismatch) Error() string { return m.message }

// ErrLooseNaN says that a test holds, but for a number where it expects a NaN. Piglit's tester takes
// any number there, and so some of its files expect a NaN of 4/0 and of fmod(3, ∞).
var ErrLooseNaN = &ir.UnsupportedError{Feature: "a number where a NaN is expected, which piglit does not check"}

// check compares what a kernel left with what is expected of it.
func (a *argument) check(got gpu.Buffer) (err error) {
	for i := 0; a.data != nil && i < a.length*a.t.Lanes(); i++ {
		x, want := got.Load(a.offsetOf(i), a.t.Bytes()), a.data.Load(a.offsetOf(i), a.t.Bytes())
		switch {
		case a.distance(x, want) <= a.tolerance:
		case a.t.IsFloat() && math.IsNaN(ir.DecodeFloat(want, a.t.Bits())):
			err = ErrLooseNaN
		default:
			return &Mismatch{fmt.Sprintf("value %d of argument %d is %s, want %s", i, a.index, a.format(x), a.format(want))}
		}
	}
	return err
}

// distance is in the tolerance's units. Any NaN is as good as another, and so are the two zeros.
func (a *argument) distance(x, y uint64) float64 {
	sign := uint64(1) << (a.t.Bits() - 1)
	if a.t.IsInt() {
		if a.signed {
			x, y = x^sign, y^sign
		}
		return float64(max(x, y) - min(x, y))
	}
	p, q := ir.DecodeFloat(x, a.t.Bits()), ir.DecodeFloat(y, a.t.Bits())
	switch {
	case p == q || math.IsNaN(p) && math.IsNaN(q):
		return 0
	case math.IsNaN(p) || math.IsNaN(q):
		return math.Inf(1)
	case !a.inUlps:
		return math.Abs(p - q)
	case (x^y)&sign != 0:
		return float64(x&^sign) + float64(y&^sign)
	}
	return float64(max(x, y) - min(x, y))
}

func (a *argument) format(bits uint64) string {
	switch {
	case a.t.IsFloat():
		return strconv.FormatFloat(ir.DecodeFloat(bits, a.t.Bits()), 'g', -1, max(a.t.Bits(), 32))
	case a.signed:
		return strconv.FormatInt(ir.SignExtend(bits, a.t.Bits()), 10)
	}
	return strconv.FormatUint(bits, 10)
}
