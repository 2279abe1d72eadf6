package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/harness/result"
)

// checkRepetition looks for programs whose code is not the same each time that one build compiles them.
// If the two runs have the same build and options, they are such a repetition themselves.
func (c *Comparison) checkRepetition(s *sides, sameCompiler bool) {
	programs := [...][]string{
		result.Wavering: slices.Concat(s.before.Wavering, s.after.Wavering),
		result.Unstable: slices.Concat(s.before.Unstable, s.after.Unstable),
	}
	if sameCompiler {
		for _, p := range s.pairs {
			first, second := s.first.At(int(p.before)), s.second.At(int(p.after))
			for i := range first.Outcomes {
				b := &first.Outcomes[i]
				if a := second.Outcome(b.Target); a != nil && a.Status == result.OK && b.Status == result.OK {
					if how := s.before.Target(b.Target).Repeats(b, a); how != result.Exact {
						programs[how] = append(programs[how], first.Name)
					}
				}
			}
		}
	}
	for how := range programs {
		slices.Sort(programs[how])
		programs[how] = slices.Compact(programs[how])
	}
	if unstable := programs[result.Unstable]; len(unstable) > 0 {
		c.obstruct(Incomparable, unstable, "The compiler is nondeterministic: one build gave different code twice for %s.", Count(len(unstable), "program"))
	}
	if s.wavering = programs[result.Wavering]; len(s.wavering) > 0 {
		const named = 5
		c.Notes = append(c.Notes, fmt.Sprintf("The driver is slightly nondeterministic, so changes of under %d%% are not counted in %s, such as %s.",
			result.WaverPercent, Count(len(s.wavering), "program"), strings.Join(s.wavering[:min(named, len(s.wavering))], ", ")))
	}
}
