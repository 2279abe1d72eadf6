// Package clc turns OpenCL C into SPIR-V with the installed clang and llvm-spirv, and finds libclc.
//
// The tools take far longer than the compiler, so what they make is cached, under a hash of all that it
// depends on. They do not optimize: that is the work being measured.
package clc

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/harness/home"
	"github.com/shaderdb/shaderdb/internal/whole"
)

// ErrNoTools says that OpenCL C cannot be compiled on this machine.
var ErrNoTools = errors.New("OpenCL C needs clang and llvm-spirv of one version: install Debian's clang-15 and llvm-spirv-15")

// A Module is the SPIR-V of one source.
type Module struct {
	Text string
	// Took is the CPU time of the tools, which is zero for a module that was in the cache.
	Took time.Duration
}

var (
	// C99 gives an inline function no definition, and nothing inlines it here; GNU C89 does.
	clangFlags      = strings.Fields("-x cl -target spir64-unknown-unknown -cl-std=CL1.2 -O0 -fgnu89-inline -cl-kernel-arg-info -fno-color-diagnostics")
	translatorFlags = []string{"--spirv-ext=+SPV_INTEL_subgroups,+SPV_EXT_shader_atomic_float_min_max,+SPV_EXT_shader_atomic_float_add"}
)

type toolchain struct {
	clang, translator string
	identity          string // changes when either is upgraded
}

var findTools = sync.OnceValues(func() (t toolchain, err error) {
	for _, suffix := range []string{"-15", "-16", "-17", "-18", "-19", "-20", "-14", ""} {
		var errs [2]error
		t.clang, errs[0] = exec.LookPath("clang" + suffix)
		t.translator, errs[1] = exec.LookPath("llvm-spirv" + suffix)
		if errors.Join(errs[:]...) != nil {
			continue
		}
		for _, path := range []string{t.clang, t.translator} {
			info, err := os.Stat(path)
			if err != nil {
				return t, err
			}
			t.identity += fmt.Sprintln(path, info.Size(), info.ModTime().Unix())
		}
		return t, nil
	}
	return t, ErrNoTools
})

// Options returns those that a source's first line gives, as in "// options: -DN=16".
func Options(text string) []string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	comment, isComment := strings.CutPrefix(line, "//")
	if key, options, _ := strings.Cut(comment, ":"); isComment && strings.EqualFold(strings.TrimSpace(key), "options") {
		return strings.Fields(options)
	}
	return nil
}

// checkOptions admits OpenCL's build options alone. Others could have clang write files or load code.
func checkOptions(options []string) error {
	for i := 0; i < len(options); i++ {
		switch o := options[i]; {
		case o == "-D" || o == "-U" || o == "-I":
			if i++; i == len(options) || strings.HasPrefix(options[i], "@") {
				return fmt.Errorf("the option %s lacks its value", o)
			}
		case o == "-cl-fp32-correctly-rounded-divide-sqrt":
			return fmt.Errorf("%s cannot be honoured, since SPIR-V does not pass it on", o)
		case slices.Contains([]string{"-w", "-Werror", "-g", "-O0", "-O1", "-O2", "-O3"}, o):
		case !slices.ContainsFunc([]string{"-D", "-U", "-I", "-cl-"}, func(prefix string) bool { return strings.HasPrefix(o, prefix) }):
			return fmt.Errorf("%s is not one of OpenCL's build options (-D, -U, -I, -cl-..., -w, -Werror, -g, -O0 to -O3)", o)
		}
	}
	return nil
}

// maxCached is how many modules the cache keeps.
const maxCached = 20000

// Compile returns the module for the text of the file at path, whose folder its includes are found
// from. A fault in the source is a [*compiler.Error].
func Compile(path, text string, options []string) (m Module, err error) {
	if err := checkOptions(options); err != nil {
		return m, &compiler.Error{File: path, Message: err.Error()}
	}
	tools, err := findTools()
	if err != nil {
		return m, err
	}
	cache, cacheErr := home.Dir("opencl")
	run := func(program, input string, args ...string) (string, error) {
		var out, diagnostics bytes.Buffer
		cmd := exec.Command(program, args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &diagnostics
		if info, err := os.Stat(filepath.Dir(path)); err == nil && info.IsDir() {
			cmd.Dir = filepath.Dir(path)
		}
		err := cmd.Run()
		if cmd.ProcessState != nil {
			m.Took += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		}
		if err != nil {
			return "", diagnosis(path, filepath.Base(program), diagnostics.String(), err)
		}
		return out.String(), nil
	}
	flags, expanded := slices.Concat(clangFlags, options, []string{"-o", "-", "-"}), text
	if strings.Contains(text, "intel_sub_group_") {
		// Clang's quick table of built-ins lacks Intel's, and its full header is slow.
		flags = append(flags, "-cl-no-stdinc", "-include", "opencl-c.h", "-Dcl_intel_subgroups")
	}
	if includes().MatchString(text) {
		if expanded, err = run(tools.clang, text, append(flags, "-E")...); err != nil {
			return m, err
		}
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%s%q%q%s", tools.identity, flags, translatorFlags, expanded))
	file := filepath.Join(cache, hex.EncodeToString(key[:20])+".spv")
	if cached, err := os.ReadFile(file); cacheErr == nil && err == nil && len(cached) > 0 && home.Touch(file) {
		m.Text = string(cached)
		return m, nil
	}
	bitcode, err := run(tools.clang, text, append(flags, "-c", "-emit-llvm")...)
	if err != nil {
		return m, err
	}
	if m.Text, err = run(tools.translator, bitcode, append(translatorFlags, "-o", "-", "-")...); err != nil || cacheErr != nil {
		return m, err
	}
	if key[0] == 0 {
		home.Trim(cache, maxCached) // now and then, since it lists the folder
	}
	_ = whole.WriteFile(file, []byte(m.Text)) // a full disk is no fault of the source
	return m, nil
}

var (
	includes   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ \t]*#[ \t]*(include|import)|__has_include`) })
	firstError = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(.*):(\d+):(\d+): (?:fatal )?error: (.*)$`) })
)

// diagnosis makes an error of the first that a tool has reported.
func diagnosis(path, tool, diagnostics string, failure error) error {
	match := firstError().FindStringSubmatch(diagnostics)
	if match == nil {
		first, _, _ := strings.Cut(strings.TrimSpace(diagnostics), "\n")
		return &compiler.Error{File: path, Message: strings.TrimSpace(fmt.Sprintf("%s: %v. %s", tool, failure, first))}
	}
	e := &compiler.Error{File: path, Message: match[4]}
	if match[1] != "<stdin>" {
		e.Message = fmt.Sprintf("in %s:%s:%s: %s", match[1], match[2], match[3], e.Message)
		return e
	}
	e.Line, _ = strconv.Atoi(match[2])
	e.Column, _ = strconv.Atoi(match[3])
	return e
}
