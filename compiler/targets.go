package compiler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/gpu"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/compiler/target"
	"github.com/shaderdb/shaderdb/compiler/target/adreno"
	"github.com/shaderdb/shaderdb/compiler/target/dxil"
	"github.com/shaderdb/shaderdb/compiler/target/mali400"
	"github.com/shaderdb/shaderdb/compiler/target/r600"
	"github.com/shaderdb/shaderdb/compiler/target/rogue"
	"github.com/shaderdb/shaderdb/compiler/target/spirv"
	"github.com/shaderdb/shaderdb/compiler/target/vivante"
	"github.com/shaderdb/shaderdb/compiler/target/xe"
)

var targets = [...]*target.Target{
	&xe.Target,
	&adreno.Target,
	&r600.Target,
	&rogue.Target,
	&vivante.Target,
	&mali400.Target,
	&dxil.Target,
	&spirv.Target,
}

// Targets describes the targets.
func Targets() []target.Info {
	infos := make([]target.Info, len(targets))
	for i, t := range targets {
		infos[i] = t.Info
	}
	return infos
}

// Capabilities says what the shared passes may leave to a target. It is empty for an unknown name.
func Capabilities(targetName string) ir.Capabilities {
	if i, err := findTarget(targetName); err == nil {
		return targets[i].Capabilities
	}
	return ir.Capabilities{}
}

// Passes describes the passes in running order: those that targets share, then each back end's.
func Passes() []PassInfo {
	passes := append([]PassInfo{frontEndPass}, middlePasses()...)
	for _, t := range targets {
		for _, pass := range t.Passes {
			if !slices.Contains(passes, pass) {
				passes = append(passes, pass)
			}
		}
	}
	return passes
}

// Disassemble lists a binary's state and code.
func Disassemble(targetName string, b Binary) (string, error) {
	i, err := findTarget(targetName)
	if err != nil {
		return "", err
	}
	listing, err := targets[i].Disassemble(b.Code)
	if b.State != nil {
		listing = b.State.String() + listing
	}
	return listing, err
}

// Simulate returns what executes a program's code, given one binary for each of its stages.
func Simulate(targetName string, binaries []Binary) (gpu.Executor, error) {
	i, err := findTarget(targetName)
	if err != nil {
		return nil, err
	}
	if targets[i].Simulate == nil {
		return nil, &UnsupportedError{Feature: "simulating " + targetName}
	}
	return targets[i].Simulate(binaries)
}

func findTarget(name string) (int, error) {
	for i, t := range targets {
		if t.Name == name {
			return i, nil
		}
	}
	var names []string
	for _, t := range targets {
		names = append(names, t.Name)
	}
	return 0, fmt.Errorf("unknown target %q; the targets are %s", name, strings.Join(names, ", "))
}
