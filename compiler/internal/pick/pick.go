// Package pick has the two conditional expressions that Go lacks, and that code full of encodings keeps needing.
package pick

// If returns yes if a condition holds, and otherwise no. Both are evaluated.
func If[T any](holds bool, yes, no T) T {
	if holds {
		return yes
	}
	return no
}

// Bit returns 1 if a condition holds, and otherwise 0.
func Bit[T ~int | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64](holds bool) T {
	return If[T](holds, 1, 0)
}
