package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var (
	fenced     = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	comment    = regexp.MustCompile(`(^|\s+)#.*`)
	invocation = regexp.MustCompile(`(?:^|&& |\./)shaderdb ([^|>&]*)`)
)

// commandsOf returns the lines of a page's code blocks that are for a shell.
func commandsOf(page string) (commands []string) {
	for _, block := range fenced.FindAllStringSubmatch(page, -1) {
		for line := range strings.SplitSeq(block[2], "\n") {
			if line = comment.ReplaceAllString(line, ""); line != "" && (block[1] == "" || block[1] == "sh") {
				commands = append(commands, line)
			}
		}
	}
	return commands
}

// TestGuides runs the commands of the README and of the three guides as they stand, in the project that
// testdata/guides/project.txtar sets up. Each may find a regression, but must come to a verdict.
func TestGuides(t *testing.T) {
	setup, files, _ := strings.Cut(read(t, "testdata/guides/project.txtar"), "\n-- ")
	schedule, alert := regexp.MustCompile(`^([\d*]+ +){5}`), regexp.MustCompile(`step-[0-9a-f]+`)
	ci, dir := strings.Split(read(t, "../../.ci/run"), "\n"), t.TempDir()
	for _, page := range []string{"README.md", "docs/ab.md", "docs/gating.md", "docs/nightly.md"} {
		script, commands := []string{setup}, commandsOf(read(t, "../../"+page))
		for _, command := range commands {
			command = alert.ReplaceAllLiteralString(schedule.ReplaceAllString(command, ""), "step-$(git rev-parse --short=10 HEAD)")
			switch {
			case slices.Contains(ci, command):
			case strings.HasSuffix(command, "shaderdb serve"):
				script = append(script, "exec sh -c 'exec "+command+" --listen 127.0.0.1:0 >$WORK/address' &", "await grep -q http $WORK/address")
			default:
				script = append(script, fmt.Sprintf("exec sh -c '%s || test $? = 1'", strings.ReplaceAll(command, "'", "''")), "! stderr '^FAIL: '")
			}
		}
		if len(commands) == 0 {
			t.Errorf("%s shows no command", page)
		}
		name := filepath.Join(dir, strings.TrimSuffix(filepath.Base(page), ".md")+".txtar")
		if err := os.WriteFile(name, []byte(strings.Join(script, "\n")+"\n-- "+files), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	runScripts(t, dir)
}

// parse returns the command that a line of shell calls, if it does, and whether its flags and arguments fit.
func parse(line string) (*cobra.Command, error) {
	found := invocation.FindStringSubmatch(strings.TrimSpace(comment.ReplaceAllString(line, "")))
	if found == nil {
		return nil, nil
	}
	words, err := shellquote.Split(found[1])
	if err != nil {
		return nil, err
	}
	root := rootCommand()
	root.InitDefaultCompletionCmd()
	cmd, words, err := root.Find(words)
	if err != nil {
		return nil, err
	}
	cmd.InitDefaultVersionFlag()
	if err := cmd.ParseFlags(words); err != nil || !cmd.HasParent() {
		return cmd, err
	}
	return cmd, cmd.ValidateArgs(cmd.Flags().Args())
}

func TestEveryCommandHasAnExample(t *testing.T) {
	reference := read(t, "../../docs/commands.md")
	walk(rootCommand(), func(cmd *cobra.Command) {
		if strings.HasPrefix(cmd.CommandPath(), "shaderdb internal") {
			return
		}
		shown := !cmd.HasParent()
		for line := range strings.Lines(cmd.Example) {
			called, err := parse(line)
			if err != nil {
				t.Errorf("%s: %v", line, err)
			}
			shown = shown || called != nil && called.CommandPath() == cmd.CommandPath()
		}
		if !shown || cmd.Short == "" {
			t.Errorf("the help of %s lacks a summary or an example", cmd.CommandPath())
		}
		if cmd.GroupID != "" && !strings.Contains(reference, "`"+cmd.Name()+"`") {
			t.Errorf("docs/commands.md does not list %s", cmd.Name())
		}
	})
}

func TestTheManualShowsRealFlags(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range pages {
		for _, line := range commandsOf(read(t, page)) {
			if _, err := parse(line); err != nil && !strings.ContainsAny(line, `[\`) { // not a synopsis, and whole
				t.Errorf("%s: %s: %v", page, line, err)
			}
		}
	}
}
