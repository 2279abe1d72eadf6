package reports

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/harness/result"
)

// Number spells a value with its thousands set apart, and at most two decimals.
func Number(value float64) string {
	digits, fraction, _ := strings.Cut(strconv.FormatFloat(math.Abs(value), 'f', 2, 64), ".")
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if fraction = strings.TrimRight(fraction, "0"); fraction != "" {
		digits += "." + fraction
	}
	if value < 0 {
		return "-" + digits
	}
	return digits
}

// Count spells a number of things, given the singular of a regular noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(float64(n)) + " " + noun
}

// Percent spells a change in percent. One that is not zero never looks it.
func Percent(value float64) string {
	switch size := math.Abs(value); {
	case size < 1e-9:
		return "0.00%"
	case size < 0.005:
		return fmt.Sprintf("%+.*f%%", int(math.Ceil(-math.Log10(size))), value)
	}
	return fmt.Sprintf("%+.2f%%", value)
}

func (c Change) String() string { return Number(c.Before) + " -> " + Number(c.After) }

// Size spells the change in percent, or as a difference if the baseline is zero.
func (c Change) Size() string {
	percent, ok := c.Percent()
	switch {
	case ok || c.After == 0:
		return Percent(percent)
	case c.After > 0:
		return "+" + Number(c.After)
	}
	return Number(c.After)
}

// Describe spells the change in a series of times, as in "-2.08% ± 1.27% (n=12)".
func (s *Series) Describe() string {
	switch {
	case s.Percent == nil:
		return "on one side only"
	case s.Percent.Confidence == 0:
		return fmt.Sprintf("%s (n=%d)", Percent(s.Percent.Estimate), s.N)
	case s.Percent.Low > 0 && s.Percent.Margin() >= s.Percent.Estimate, s.Percent.High < 0 && s.Percent.Margin() >= -s.Percent.Estimate:
		// The interval is so lopsided that a margin would seem to take in zero.
		return fmt.Sprintf("%+.2f%% [%+.2f, %+.2f] (n=%d)", s.Percent.Estimate, s.Percent.Low, s.Percent.High, s.N)
	}
	return fmt.Sprintf("%+.2f%% ± %.2f%% (n=%d)", s.Percent.Estimate, s.Percent.Margin(), s.N)
}

// Describe spells the change in a metric, as in "+1.20% in total, +2.31% by application (3 helped, 40 hurt)".
func (m *Metric) Describe() string {
	text := m.Judged.Size() + " in total"
	if m.Mean != nil {
		text += ", " + Percent(m.Mean.Estimate) + " by application"
	}
	return fmt.Sprintf("%s (%s helped, %s hurt)", text, Number(float64(m.Helped)), Number(float64(m.Hurt)))
}

// Choices are the names among which a user may choose, in the order in which they were met.
type Choices []string

// Add adds a name, unless it is empty or known.
func (c *Choices) Add(name string) {
	if name != "" && !slices.Contains(*c, name) {
		*c = append(*c, name)
	}
}

// Check returns an error that lists the choices, unless each name is one. A metric may be spelt in any of its ways.
func (c Choices) Check(noun string, names ...string) error {
	for _, name := range names {
		if !slices.Contains(c, name) && (noun != "metric" || !slices.ContainsFunc(c, result.Metric{Name: name}.Is)) {
			return fmt.Errorf("there is no %s %q; the choices are %s", noun, name, strings.Join(c, ", "))
		}
	}
	return nil
}
