package reduce

import (
	"slices"
	"strings"
)

// Lines is [Reduce] for a notation with a statement on each line, such as IR or TGSI. It drops runs
// of lines, by halving, and whole regions in braces.
func Lines(text string, test Test) (string, error) {
	lines := slices.Collect(strings.Lines(text))
	var err error
	drop := func(start, end int) (passes bool) {
		candidate := slices.Concat(lines[:start], lines[end:])
		if err == nil {
			passes, err = test(strings.Join(candidate, ""))
		}
		if passes {
			lines = candidate
		}
		return passes
	}
	for before := -1; before != len(lines) && err == nil; {
		before = len(lines)
		for size := max(1, len(lines)/2); size > 0; size /= 2 {
			for end := len(lines); end > 0; end -= size { // backwards, so that uses go before definitions
				drop(max(0, end-size), end)
			}
		}
		for start := range slices.Backward(lines) {
			if end := regionEnd(lines, start); end > start+1 {
				drop(start, end)
			}
		}
	}
	return strings.Join(lines, ""), err
}

// regionEnd returns the line after the one that closes the braces which a line opens.
func regionEnd(lines []string, start int) int {
	depth := 0
	for i, line := range lines[start:] {
		if depth += strings.Count(line, "{") - strings.Count(line, "}"); depth <= 0 {
			return start + i + 1
		}
	}
	return start
}
