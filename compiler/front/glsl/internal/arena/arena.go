// Package arena hands out memory that is reclaimed all at once, so that a warm compile does not allocate.
package arena

const chunkLen = 256

// Of is an arena of values of one type. Its zero value is ready for use.
type Of[T any] struct {
	chunks [][]T
	used   int // chunks handed out, in whole or part
	free   []T
}

// New returns a zero value that lives until the next Reset.
func (a *Of[T]) New() *T {
	if len(a.free) == 0 {
		a.grow()
	}
	p := &a.free[0]
	a.free = a.free[1:]
	return p
}

// Make returns n zero values that live until the next Reset.
func (a *Of[T]) Make(n int) []T {
	if n > len(a.free) {
		if n > chunkLen/2 {
			return make([]T, n)
		}
		a.grow()
	}
	s := a.free[:n:n]
	a.free = a.free[n:]
	return s
}

// Clone returns a copy of s that lives until the next Reset.
func (a *Of[T]) Clone(s []T) []T {
	c := a.Make(len(s))
	copy(c, s)
	return c
}

func (a *Of[T]) grow() {
	if a.used == len(a.chunks) {
		a.chunks = append(a.chunks, make([]T, chunkLen))
	}
	a.free = a.chunks[a.used]
	a.used++
}

// Reset takes back everything that was handed out.
func (a *Of[T]) Reset() {
	for i, c := range a.chunks[:a.used] {
		if i == a.used-1 {
			c = c[:chunkLen-len(a.free)]
		}
		clear(c)
	}
	a.used, a.free = 0, nil
}
