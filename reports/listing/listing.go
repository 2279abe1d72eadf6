// Package listing compares listings of IR or assembly.
//
// One added instruction renumbers every later value, and shifts registers, labels and
// scoreboard tokens, so a plain diff marks nearly every line. Here lines are matched with those
// numbers masked, and then shown as they were written.
package listing

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// incidental matches what a compiler numbers as it goes, with the prefix to keep in a group.
var incidental = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`(%)\w+`,                           // values
		`\b(hr|[rgvufL]|acc)\d+(?:\.\d+)?`, // registers and labels
		` ?[@$]\d+(?:\.dst|\.src)?`,        // scoreboard distances and tokens
	}, "|"))
})

func mask(line string) string {
	return strings.Join(strings.Fields(incidental().ReplaceAllString(line, "$1$2")), " ")
}

func lines(text string) []string { return strings.Split(strings.TrimSuffix(text, "\n"), "\n") }

func masked(lines []string) []string {
	masks := make([]string, len(lines))
	for i, line := range lines {
		masks[i] = mask(line)
	}
	return masks
}

// Diff returns the lines that differ in more than their numbering, in unified format with some
// lines of context. It is empty if there are none.
func Diff(before, after string, context int) string {
	a, b := lines(before), lines(after)
	return unified(a, b, lcs.DiffLines(masked(a), masked(b)), context)
}

// ExactDiff is like [Diff], but numbering counts.
func ExactDiff(before, after string, context int) string {
	a, b := lines(before), lines(after)
	return unified(a, b, lcs.DiffLines(a, b), context)
}

func unified(a, b []string, edits []lcs.Diff, context int) string {
	var out strings.Builder
	show := func(sign string, lines []string) { out.WriteString(Signed(sign, lines)) }
	for i, e := range edits {
		if i == 0 || e.ReplStart-edits[i-1].ReplEnd > 2*context {
			lead := min(context, e.ReplStart)
			fmt.Fprintf(&out, "@@ -%d +%d @@\n", e.Start-lead+1, e.ReplStart-lead+1)
			show(" ", b[e.ReplStart-lead:e.ReplStart])
		}
		show("-", a[e.Start:e.End])
		show("+", b[e.ReplStart:e.ReplEnd])
		end := min(len(b), e.ReplEnd+context)
		if i+1 < len(edits) && edits[i+1].ReplStart-e.ReplEnd <= 2*context {
			end = edits[i+1].ReplStart
		}
		show(" ", b[e.ReplEnd:end])
	}
	return out.String()
}

// Unmatched returns the lines that each side has more of, wherever they stand. It shows what
// changed in code that was also scheduled in another order.
func Unmatched(before, after string) (removed, added []string) {
	surplus := func(lines, others []string) []string {
		spare := map[string]int{}
		for _, line := range others {
			spare[mask(line)]++
		}
		return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
			spare[mask(line)]--
			return spare[mask(line)] >= 0
		})
	}
	a, b := lines(before), lines(after)
	return surplus(a, b), surplus(b, a)
}

// Signed joins lines, with a sign before each.
func Signed(sign string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return sign + strings.Join(lines, "\n"+sign) + "\n"
}
