package main

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler"
)

// A specializationFlag collects ID=VALUE pairs. A value with a point is a 32-bit float; other
// sizes of float are given as their bits.
type specializationFlag []compiler.Specialization

func (*specializationFlag) Type() string   { return "ID=VALUE" }
func (*specializationFlag) String() string { return "" }

func (f *specializationFlag) Set(text string) error {
	key, value, _ := strings.Cut(text, "=")
	id, idErr := strconv.ParseUint(key, 10, 32)
	bits, ok := specializationBits(value)
	if idErr != nil || !ok {
		return errors.New("expected an id, an equals sign, and an integer, a float, true or false")
	}
	// The first of an id counts, and on a command line that should be the last.
	*f = append(specializationFlag{{ID: uint32(id), Bits: bits}}, *f...)
	return nil
}

func specializationBits(value string) (uint64, bool) {
	if n, err := strconv.ParseInt(value, 0, 64); err == nil {
		return uint64(n), true
	}
	if n, err := strconv.ParseUint(value, 0, 64); err == nil {
		return n, true
	}
	if x, err := strconv.ParseFloat(value, 32); err == nil {
		return uint64(math.Float32bits(float32(x))), true
	}
	if value == "true" {
		return 1, true
	}
	return 0, value == "false"
}
