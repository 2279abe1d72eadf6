package result

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
)

// A Hash identifies some content. Zero means unknown. In text it is hexadecimal, since many
// readers of JSON round large numbers.
type Hash uint64

func (h Hash) String() string { return fmt.Sprintf("%016x", uint64(h)) }

// MarshalText implements [encoding.TextMarshaler].
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (h *Hash) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	*h = Hash(n)
	return err
}

// Values holds a shader's statistics in the order of its target's metrics. Counts are exact up
// to 2^53. A metric that was not measured is NaN or past the end, and null in JSON.
type Values []float64

// At returns value i, and whether it was measured. The index may be -1.
func (v Values) At(i int) (float64, bool) {
	if value := v.OrNaN(i); !math.IsNaN(value) {
		return value, true
	}
	return 0, false
}

// OrNaN is like [Values.At], but gives NaN for a value that was not measured.
func (v Values) OrNaN(i int) float64 {
	if i < 0 || i >= len(v) {
		return math.NaN()
	}
	return v[i]
}

// Range returns the least and the greatest of the values that were measured.
func (v Values) Range() (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, value := range v {
		if !math.IsNaN(value) {
			low, high = min(low, value), max(high, value)
		}
	}
	return low, high
}

// AppendValue appends the shortest plain decimal form of a value.
func AppendValue(text []byte, value float64) []byte {
	if n := int64(value); float64(n) == value {
		return strconv.AppendInt(text, n, 10)
	}
	return strconv.AppendFloat(text, value, 'f', -1, 64)
}

// MarshalJSON implements [encoding/json.Marshaler].
func (v Values) MarshalJSON() ([]byte, error) {
	text := append(make([]byte, 0, 8*len(v)), '[')
	for i, value := range v {
		if i > 0 {
			text = append(text, ',')
		}
		if math.IsNaN(value) {
			text = append(text, "null"...)
		} else {
			text = AppendValue(text, value)
		}
	}
	return append(text, ']'), nil
}

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (v *Values) UnmarshalJSON(text []byte) error {
	*v = make(Values, 0, bytes.Count(text, []byte(","))+1)
	for field := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '[' || r == ']' || r == ',' || r <= ' ' }) {
		value := math.NaN()
		if count, err := strconv.Atoi(string(field)); err == nil { // most are, and it is faster
			value = float64(count)
		} else if string(field) != "null" {
			if value, err = strconv.ParseFloat(string(field), 64); err != nil {
				return fmt.Errorf("the value %s is not a number", field)
			}
		}
		*v = append(*v, value)
	}
	return nil
}
