//go:build (linux || darwin) && (amd64 || arm64) && !nodrivers

package native

import "github.com/ebitengine/purego"

// Open loads a library, and returns what finds the address of a function in it, or 0.
func Open(name string) (lookUp func(function string) uintptr, err error) {
	library, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	return func(function string) uintptr {
		address, _ := purego.Dlsym(library, function)
		return address
	}, err
}

// Call calls a function whose arguments and result are integers or pointers.
func Call(address uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}

// Callback returns the address at which C can call a function of up to seven such arguments.
// It is never released.
func Callback(f func(args [7]uintptr)) uintptr {
	return purego.NewCallback(func(a, b, c, d, e, g, h uintptr) { f([7]uintptr{a, b, c, d, e, g, h}) })
}
