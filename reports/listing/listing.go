// Package listing compares listings of IR or assembly.
//
// One added instruction renumbers every later value, and shifts registers, labels and
// scoreboard tokens, so a plain diff marks nearly every line. Here lines are matched with those
// numbers masked, and then shown as they were written.
package listing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A Listing is lines of IR or assembly.
type Listing struct {
	Lines []string
	masks []string
}

// New cuts text into lines.
func New(text string) Listing {
	l := Listing{Lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")}
	var buffer []byte
	for _, line := range l.Lines {
		buffer = appendMask(buffer[:0], line)
		l.masks = append(l.masks, string(buffer))
	}
	return l
}

// numbered are the prefixes of the targets' registers and labels, and types the words that only look like one.
var (
	numbered = []string{"r", "hr", "R", "T", "g", "v", "u", "f", "t", "acc", "L"}
	types    = []string{"f16", "f32", "f64", "u8", "u16", "u32", "u64"}
)

// appendMask appends a line without its blanks, and without what a compiler numbers as it goes:
// values (%7), registers and labels (g12.4), and scoreboard distances and tokens (@2, $3.dst).
// A regular expression would take ten times as long as compiling and printing every pass.
func appendMask(mask []byte, line string) []byte {
	for line != "" {
		first, rest := line[:1], line[1:]
		name := strings.TrimLeftFunc(line, isLetter)
		switch afterNumber := strings.TrimLeftFunc(name, isDigit); {
		case first == " " || first == "\t":
		case first == "%":
			mask, rest = append(mask, '%'), strings.TrimLeftFunc(rest, isInWord)
		case first == "@" || first == "$":
			if number := strings.TrimLeftFunc(rest, isDigit); number == rest {
				mask = append(mask, first...)
			} else {
				rest = strings.TrimPrefix(strings.TrimPrefix(number, ".dst"), ".src")
			}
		case afterNumber != name && slices.Contains(numbered, upTo(line, name)) && !slices.Contains(types, upTo(line, afterNumber)):
			mask, rest = append(mask, upTo(line, name)...), afterNumber
			if len(rest) > 1 && rest[0] == '.' && isDigit(rune(rest[1])) {
				rest = strings.TrimLeftFunc(rest[1:], isDigit)
			}
		default:
			if isInWord(rune(line[0])) {
				rest = strings.TrimLeftFunc(rest, isInWord)
			}
			mask = append(mask, upTo(line, rest)...)
		}
		line = rest
	}
	return mask
}

// upTo returns what comes before the rest of a line.
func upTo(line, rest string) string { return line[:len(line)-len(rest)] }

func isDigit(r rune) bool  { return '0' <= r && r <= '9' }
func isLetter(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' || r == '_' }
func isInWord(r rune) bool { return isLetter(r) || isDigit(r) }

// Diff returns the lines that differ in more than their numbering, in unified format with some
// lines of context. It is empty if there are none.
func Diff(before, after Listing, context int) string {
	return unified(before.Lines, after.Lines, lcs.DiffLines(before.masks, after.masks), context)
}

// ExactDiff is like [Diff], but numbering counts.
func ExactDiff(before, after Listing, context int) string {
	return unified(before.Lines, after.Lines, lcs.DiffLines(before.Lines, after.Lines), context)
}

func unified(a, b []string, edits []lcs.Diff, context int) string {
	var out strings.Builder
	show := func(sign string, lines []string) { out.WriteString(signed(sign, lines)) }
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

// Surplus says of each line whether the listing has more like it than another has, wherever they stand.
func (l Listing) Surplus(other Listing) []bool {
	spare := make(map[string]int, len(other.masks))
	for _, mask := range other.masks {
		spare[mask]++
	}
	surplus := make([]bool, len(l.masks))
	for i, mask := range l.masks {
		spare[mask]--
		surplus[i] = spare[mask] < 0
	}
	return surplus
}

// Unmatched returns the [Listing.Surplus] of each side. It shows what changed in code that was also
// scheduled in another order.
func Unmatched(before, after Listing) (removed, added []string) {
	lines := func(l, other Listing) (lines []string) {
		for i, isSurplus := range l.Surplus(other) {
			if isSurplus {
				lines = append(lines, l.Lines[i])
			}
		}
		return lines
	}
	return lines(before, after), lines(after, before)
}

// Moves sets a [Diff] against what is [Unmatched]: a small change can make the scheduler move much, and then
// what came and went says more. It returns how many lines only moved, and the others with their signs.
func Moves(before, after Listing, diff string) (moved int, changed string) {
	removed, added := Unmatched(before, after)
	return (strings.Count(diff, "\n-") + strings.Count(diff, "\n+") - len(removed) - len(added)) / 2, signed("-", removed) + signed("+", added)
}

func signed(sign string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return sign + strings.Join(lines, "\n"+sign) + "\n"
}
