// Package vkd3d turns DXIL into SPIR-V with Wine's vkd3d-compiler, which must be installed. That
// reader shares nothing with our writer, so what its output does is an outside opinion on ours.
package vkd3d

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target/dxil"
	"github.com/shaderdb/shaderdb/compiler/target/dxil/container"
)

// Program is what is looked for on the PATH. It must be of version 2.0 or later.
const Program = "vkd3d-compiler"

// Translate returns a module whose descriptors are in a set. The binding of each is its index in the
// state's. Inputs and outputs have their registers for locations.
//
// The error is an [*ir.UnsupportedError] if the program is absent, refuses the shader, or is known to get it wrong.
func Translate(ctx context.Context, code []byte, state *dxil.State, set uint32) ([]byte, error) {
	buffers, fault := survey(code, state)
	if fault != "" {
		return nil, &ir.UnsupportedError{Feature: Program + " " + fault}
	}
	var said strings.Builder
	command := exec.CommandContext(ctx, Program, "-x", "dxbc-dxil", "-b", "spirv-binary", "--buffer-uav="+buffers)
	command.Stdin, command.Stderr = bytes.NewReader(code), &said
	module, err := command.Output()
	switch _, ran := errors.AsType[*exec.ExitError](err); {
	case errors.Is(err, exec.ErrNotFound):
		return nil, &ir.UnsupportedError{Feature: "executing DXIL without " + Program + " on the PATH"}
	case ran && ctx.Err() == nil:
		return nil, &ir.UnsupportedError{Feature: Program + " refuses the shader: " + firstError(said.String(), err)}
	case err != nil:
		return nil, err
	}
	moveToSet(module, set)
	return module, nil
}

// survey says what writable buffers must become, and names any fault that version 2.1 would make without
// a word. None depends on who wrote the DXIL.
func survey(code []byte, s *dxil.State) (buffers, fault string) {
	var raw, typed bool
	for _, b := range s.Bindings {
		raw, typed = raw || b.Shape == container.RawBuffer, typed || b.Shape == container.TypedBuffer && b.Class == container.UAV
		switch {
		case b.Count > 1:
			return "", "keeps only the first of an array of descriptors"
		case b.Measured:
			return "", "gives the size of a buffer in words, not bytes"
		case raw && typed:
			return "", "cannot have writable buffers both with and without formats"
		}
	}
	switch listing, _ := dxil.Target.Disassemble(code); {
	case strings.Contains(listing, " = cmpxchg "):
		return "", "does every compare-and-swap of shared memory on its first word"
	case regexp.MustCompile(`fpto[su]i .* to i64`).MatchString(listing):
		return "", "saturates conversions to 64-bit integers at 32 bits"
	case strings.Contains(listing, `!"hs"`) && slices.ContainsFunc(s.Outputs, func(v dxil.Varying) bool { return v.Rows > 1 && !v.Slot.IsPerPatch() }):
		return "", "writes a hull shader's indexed outputs to its first control point"
	case s.Flags&container.LowPrecision != 0:
		return "", "has no 16-bit types"
	case typed:
		return "buffer-texture", ""
	}
	return "storage-buffer", ""
}

// firstError finds a line such as "<anonymous>:12:1: E8013: Call to intrinsic function...".
func firstError(said string, exit error) string {
	for line := range strings.Lines(said) {
		if _, message, found := strings.Cut(line, ": E"); found {
			return "E" + strings.TrimSpace(message)
		}
	}
	return exit.Error()
}

func moveToSet(module []byte, set uint32) {
	const headerBytes, decorateWithOneOperand, descriptorSet = 20, 4<<16 | 71, 34
	words := binary.LittleEndian
	for rest := module[min(headerBytes, len(module)):]; len(rest) >= 16; {
		if words.Uint32(rest) == decorateWithOneOperand && words.Uint32(rest[8:]) == descriptorSet {
			words.PutUint32(rest[12:], set)
		}
		rest = rest[min(4*max(int(words.Uint16(rest[2:])), 1), len(rest)):]
	}
}
