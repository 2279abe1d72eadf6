//go:build (linux || darwin) && (amd64 || arm64) && !nodrivers

package vulkan

import (
	"runtime"

	"github.com/ebitengine/purego"
)

// openLoader returns what finds the address of a core command.
func openLoader() (lookUp func(command string) uintptr, err error) {
	name := "libvulkan.so.1"
	if runtime.GOOS == "darwin" {
		name = "libvulkan.1.dylib"
	}
	library, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	return func(command string) uintptr {
		address, err := purego.Dlsym(library, command)
		if err != nil {
			panic("vulkan: " + err.Error())
		}
		return address
	}, err
}

func invoke(address uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}
