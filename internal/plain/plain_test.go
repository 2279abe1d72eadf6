package plain

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"a long and plain name": "a long and plain name",
		"größe\ufffd":           "größe\ufffd",
		"caf\xe9 au lait":       `caf\xe9 au lait`,
		"red\x1b[31m\nPASS\x00": `red\x1b[31m\nPASS\x00`,
		"1234567\x7f\u009b":     `1234567\x7f\u009b`,
	} {
		if got := Line(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	if got := Lines("a\n\tb\r\xff"); got != "a\n\tb\\r\\xff" {
		t.Errorf("got %q", got)
	}
}

func TestAShellReadsACommandBack(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("there is no bash")
	}
	words := []string{"a b", "#c", "~", "`true`$(true)", `"'\`, "new\nline'; true '", "caf\xe9*", "\x1b[31m!", "{a,b}", ""}
	command := Command(append([]string{"printf", `%s\0`}, words...)...)
	output, err := exec.Command("bash", "-c", command).Output()
	if got := strings.Split(string(output), "\x00"); err != nil || !slices.Equal(got, append(words, "")) || Line(command) != command {
		t.Errorf("%s gives %q, %v", command, got, err)
	}
}
