//go:build linux

// Check-limits gives a built shaderdb an input past each of its limits, beside a good one:
//
//	go run ./scripts/check-limits ./shaderdb
//
// Each must be refused by the limit's name, in under 2 s of CPU time and 1 GB, while the good
// one compiles. The exit status is 1 if any is not.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

const (
	maxTime  = 2 * time.Second
	maxBytes = 1e9
)

var (
	refusal    = regexp.MustCompile(`(?m)^(?:FAIL|UNSUPPORTED): [^ ]+: (.*)`)
	namesLimit = regexp.MustCompile(`limit|more .*than|deeper than`)
	byWatchdog = regexp.MustCompile(`^passed the limit`)
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("name the program to check, and perhaps some of the inputs")
	}
	program, err := filepath.Abs(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	status := 0
	for _, in := range inputs {
		if strings.Contains(in.name, strings.Join(os.Args[2:], "")) && !check(program, in) {
			status = 1
		}
	}
	os.Exit(status)
}

func check(program string, in input) bool {
	folder, err := os.MkdirTemp("", "limits")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(folder)
	for name, content := range map[string]string{in.name: in.content(), "good.frag": glsl("", "c = vec4(u);")} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			log.Panic(err)
		}
	}
	run := exec.CommandContext(context.Background(), program, "run", "--no-db", "-j", "1", "-t", "xe", "--format", "shader-db", folder)
	output, _ := run.CombinedOutput() // it is meant to fail
	spent, bytes := run.ProcessState.UserTime()+run.ProcessState.SystemTime(), run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10
	reason := "nothing is refused"
	if match := refusal.FindSubmatch(output); match != nil {
		reason = string(match[1])
	}
	ok := namesLimit.MatchString(reason) && !byWatchdog.MatchString(reason) && strings.Contains(string(output), "good.frag - FS") &&
		spent < maxTime && bytes < maxBytes
	fmt.Printf("%-5s %-28s %5.2f s %5d MB  %.110s\n", map[bool]string{true: "ok", false: "WRONG"}[ok], in.name, spent.Seconds(), bytes/1e6, reason)
	return ok
}
