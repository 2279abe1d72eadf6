//go:build !((linux || darwin) && (amd64 || arm64)) || nodrivers

package native

import "errors"

// Open fails, since this build loads no libraries.
func Open(string) (lookUp func(function string) uintptr, err error) {
	return nil, errors.New("drivers are loaded only on 64-bit Linux and macOS, by a build without the tag nodrivers")
}

// Call is never reached.
func Call(uintptr, []uintptr) uintptr { panic("native: there is no library") }

// Callback is never reached.
func Callback(func(args [7]uintptr)) uintptr { panic("native: there is no library") }
