//go:build !((linux || darwin) && (amd64 || arm64)) || nodrivers

package vulkan

import "errors"

func openLoader() (lookUp func(command string) uintptr, err error) {
	return nil, errors.New("drivers are loaded only on 64-bit Linux and macOS, by a build without the tag nodrivers")
}

func invoke(uintptr, []uintptr) uintptr { panic("vulkan: there is no loader") }
