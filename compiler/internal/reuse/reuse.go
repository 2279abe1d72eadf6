// Package reuse sizes the tables that a compiler keeps from one shader to the next.
package reuse

import "slices"

// Resized returns s with length n, in the same memory if that is large enough. The elements hold anything.
func Resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Zeroed is [Resized] with every element zero.
func Zeroed[T any](s []T, n int) []T {
	s = Resized(s, n)
	clear(s)
	return s
}

// Roomy returns s with room for another element. It doubles a full slice, where append grows a
// long one by a quarter and leaves four times its size as garbage.
func Roomy[T any](s []T) []T {
	if len(s) == cap(s) {
		return slices.Grow(s, len(s)+1)
	}
	return s
}

// Push appends a zero element and returns it. Filling that in is faster than appending a struct of
// small fields, which is built on the stack and read back before the stores have landed.
func Push[T any](s *[]T) *T {
	var zero T
	*s = append(Roomy(*s), zero)
	return &(*s)[len(*s)-1]
}

// Cloned is slices.Clone, but nil for any empty slice, so that results do not depend on what was compiled before.
func Cloned[T any](s []T) []T { return append([]T(nil), s...) }

// IndexOrAppend returns the place of an item in a short list, to which it adds the item if need be.
func IndexOrAppend[T comparable](list *[]T, item T) int {
	i := slices.Index(*list, item)
	if i < 0 {
		i, *list = len(*list), append(*list, item)
	}
	return i
}
