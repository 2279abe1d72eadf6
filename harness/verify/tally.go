package verify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Tally counts verdicts.
type Tally struct {
	Counts [Skipped + 1]int
	skips  map[string]int
}

// Add counts a verdict.
func (t *Tally) Add(v Verdict) {
	if t.Counts[v.Status]++; v.Status != Skipped {
		return
	}
	if t.skips == nil {
		t.skips = make(map[string]int)
	}
	t.skips[v.Reason]++
}

// String lists the reasons for skips, commonest first, and ends with a line of totals.
func (t *Tally) String() string {
	var b strings.Builder
	for _, reason := range slices.SortedFunc(maps.Keys(t.skips), func(x, y string) int {
		return cmp.Or(t.skips[y]-t.skips[x], strings.Compare(x, y))
	}) {
		fmt.Fprintf(&b, "%6d skipped: %s\n", t.skips[reason], reason)
	}
	fmt.Fprintf(&b, "%d passed, %d failed, %d skipped", t.Counts[Passed], t.Counts[Failed], t.Counts[Skipped])
	return b.String()
}
