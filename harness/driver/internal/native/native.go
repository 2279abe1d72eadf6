// Package native calls the functions of shared libraries, without cgo.
package native

import "unsafe"

// CString returns text as C takes it.
func CString(text string) *byte { return &append([]byte(text), 0)[0] }

// GoString copies the text at an address that C gave, which may be null.
func GoString(address uintptr) string {
	start := *(**byte)(unsafe.Pointer(&address))
	if start == nil {
		return ""
	}
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(start), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(start, n))
}
