package vulkan

import (
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// TestSchemaAgainstHeaders has a C compiler check each size, offset and sType that the installed headers know.
func TestSchemaAgainstHeaders(t *testing.T) {
	text, err := os.ReadFile("/usr/share/vulkan/registry/vk.xml")
	if _, noCompiler := exec.LookPath("cc"); err != nil || noCompiler != nil {
		t.Skip("this needs a C compiler, and Vulkan's headers and registry")
	}
	var registry struct {
		Types []struct {
			Name    string `xml:"name,attr"`
			Members []struct {
				Name   string `xml:"name"`
				Values string `xml:"values,attr"`
				API    string `xml:"api,attr"`
			} `xml:"member"`
		} `xml:"types>type"`
	}
	if err := xml.Unmarshal(text, &registry); err != nil {
		t.Fatal(err)
	}
	// These members have other names in Fossilize's JSON, or are laid out in parts.
	renamed := []string{"base", "baseIndex", "items", "bindings", "attributes", "dynamicState", "x", "y", "width", "height"}
	program, checked := []string{"#include <stddef.h>", "#include <vulkan/vulkan.h>"}, 0
	assert := func(format string, args ...any) {
		program = append(program, fmt.Sprintf(`_Static_assert(%[1]s, "%[1]s");`, fmt.Sprintf(format, args...)))
	}
	for _, theirs := range registry.Types {
		ours := structures()[strings.TrimPrefix(theirs.Name, "Vk")]
		if ours == nil || len(theirs.Members) == 0 {
			continue
		}
		checked++
		assert("sizeof(%s) == %d", theirs.Name, ours.size)
		if ours.sType != 0 {
			assert("%s == %d", theirs.Members[0].Values, ours.sType)
		}
		for _, m := range ours.members {
			found := m.name[0] == '#' || slices.Contains(renamed, m.name)
			for _, c := range theirs.Members {
				if c.Name == m.name || strings.EqualFold(c.Name, "p"+m.name) {
					found = true
					assert("offsetof(%s, %s) == %d", theirs.Name, c.Name, m.offset)
				}
			}
			if !found {
				t.Errorf("%s has no %s", theirs.Name, m.name)
			}
		}
	}
	cc := exec.CommandContext(t.Context(), "cc", "-fsyntax-only", "-xc", "-")
	cc.Stdin = strings.NewReader(strings.Join(program, "\n"))
	if output, err := cc.CombinedOutput(); err != nil || checked < 70 {
		t.Errorf("of %d structures: %v\n%s", checked, err, output)
	}
}
