// Package cltest reads and runs the tests of piglit's OpenCL program tester.
//
// A test file is OpenCL C with a configuration in a comment, between /*! and !*/, or a .program_test
// file that is the configuration and names or holds its source. A [config] section says how to build
// the program, and each [test] section gives a kernel's arguments and what it must leave in them.
package cltest

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/corpus"
	"github.com/shaderdb/shaderdb/corpus/clc"
)

// A File is a program and its tests.
type File struct {
	Source     string
	Options    []string
	FailsBuild bool // the source is meant to be refused
	Tests      []Test
}

// A Test is one dispatch.
type Test struct {
	Name, Kernel string
	Fails        bool // its expectations are meant not to hold

	dimensions            int
	global, local, offset [3]uint32
	arguments             []argument
}

// IsTest reports whether OpenCL C has a configuration.
func IsTest(source string) bool {
	configuration, _ := configurationIn(source)
	return strings.Contains(configuration, "[config]")
}

// configurationIn also returns how many lines come before it.
func configurationIn(source string) (string, int) {
	before, rest, _ := strings.Cut(source, "/*!")
	configuration, _, _ := strings.Cut(rest, "!*/")
	return configuration, strings.Count(before, "\n")
}

// The versions of OpenCL C, times ten, and the extensions that tests may require.
const (
	usualVersion  = 12
	latestVersion = 20
)

var extensions = strings.Fields(`cl_khr_fp16 cl_khr_fp64 cl_khr_byte_addressable_store cl_khr_3d_image_writes
	cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics
	cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics
	cl_khr_subgroups cl_khr_subgroup_ballot cl_intel_subgroups cl_ext_float_atomics`)

// Parse reads the text of the file at path. The error is a [*compiler.UnsupportedError] if the file asks
// for another device, and otherwise a [*compiler.Error].
func Parse(path, text string) (*File, error) {
	p := parser{path: path, file: &File{Source: text, Options: clc.Options(text)}, defaults: Test{dimensions: 1, global: [3]uint32{1}}}
	configuration, line := configurationIn(text)
	if !strings.EqualFold(filepath.Ext(path), ".cl") {
		configuration, p.file.Source, _ = strings.Cut(text, "\n[program source]")
		line = 0
	}
	statement := ""
	for text := range strings.Lines(configuration) {
		line++
		text, _, _ = strings.Cut(text, "#")
		text, goesOn := strings.CutSuffix(strings.TrimSpace(text), `\`)
		if statement += text + " "; goesOn {
			continue
		}
		err := p.statement(strings.TrimSpace(statement))
		if _, skipped := errors.AsType[*compiler.UnsupportedError](err); skipped {
			return nil, err
		} else if err != nil {
			return nil, &compiler.Error{File: path, Line: line, Column: 1, Message: err.Error()}
		}
		statement = ""
	}
	return p.file, nil
}

type parser struct {
	path     string
	file     *File
	defaults Test
}

func (p *parser) statement(text string) (err error) {
	key, value, _ := strings.Cut(text, ":")
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	test, words := &p.defaults, strings.Fields(value)
	if n := len(p.file.Tests); n > 0 {
		test = &p.file.Tests[n-1]
	}
	switch key {
	case "", "[config]", "need_image_support":
	case "[test]":
		p.file.Tests = append(p.file.Tests, p.defaults)
	case "name":
		test.Name = value
	case "kernel_name":
		test.Kernel = value
	case "expect_test_fail":
		test.Fails, err = strconv.ParseBool(value)
	case "dimensions":
		if test.dimensions, err = strconv.Atoi(value); test.dimensions < 1 || test.dimensions > 3 {
			return errors.New("there are one to three dimensions")
		}
	case "global_size":
		test.global, err = parseSize(words)
	case "local_size":
		test.local, err = parseSize(words)
	case "global_offset":
		test.offset, err = parseSize(words)
	case "arg_in", "arg_out":
		var a argument
		a, err = parseArgument(words, key == "arg_out")
		test.arguments = append(slices.Clip(test.arguments), a)
	default:
		return p.aboutProgram(key, value)
	}
	return err
}

func (p *parser) aboutProgram(key, value string) (err error) {
	switch key {
	case "build_options":
		p.file.Options = append(p.file.Options, strings.Fields(value)...)
	case "expect_build_fail":
		p.file.FailsBuild, err = strconv.ParseBool(value)
	case "program_source_file":
		p.file.Source, err = corpus.Read(filepath.Join(filepath.Dir(p.path), value))
	case "clc_version_min", "clc_version_max":
		version, err := strconv.Atoi(value)
		switch {
		case err != nil:
			return err
		case key == "clc_version_min" && version > latestVersion:
			return &compiler.UnsupportedError{Feature: "OpenCL C after 2.0"}
		case key == "clc_version_min" && version > usualVersion, key == "clc_version_max" && version > 0 && version < usualVersion:
			p.file.Options = slices.Insert(p.file.Options, 0, fmt.Sprintf("-cl-std=CL%d.%d", version/10, version%10))
		}
	case "require_device_extensions", "require_platform_extensions":
		for extension := range strings.FieldsSeq(value) {
			if !slices.Contains(extensions, extension) {
				return &compiler.UnsupportedError{Feature: extension}
			}
		}
	case "device_regex", "platform_regex", "program_binary_file", "[program binary]":
		return &compiler.UnsupportedError{Feature: "a test for one vendor's devices"}
	default:
		return fmt.Errorf("unknown key %q", key)
	}
	return err
}

func parseSize(words []string) (size [3]uint32, err error) {
	if slices.Equal(words, []string{"NULL"}) {
		return size, nil
	}
	if len(words) > len(size) {
		return size, errors.New("a size has at most three numbers")
	}
	for i, word := range words {
		n, err := strconv.ParseUint(word, 0, 32)
		if err != nil {
			return size, err
		}
		size[i] = uint32(n)
	}
	return size, nil
}
