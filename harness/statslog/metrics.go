package statslog

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/plain"
)

// synonyms gives one name to the metrics that reports and policies treat specially, or that
// releases of one driver spell in several ways. Its keys are in lower case.
var synonyms = map[string]string{
	"inst": "inst", "instrs": "inst", "instructions": "inst", "instruction count": "inst",
	"loops": "loops", "loop count": "loops",
	"cycles": "cycles", "cycle count": "cycles",
	"spills": "spills", "spill count": "spills",
	"fills": "fills", "fill count": "fills",
	"sends": "sends", "send count": "sends",
	"code size": "code size",
}

// The metrics whose direction is known, in lower case. Any other gets no verdict.
const (
	higherIsBetter = `threads, waves, maxwaves, max waves, thread count, vopd, max dispatch width, subgroups per simd,
		max waves per core, max warps/sm, vmem score, smem score, early-preamble, early preamble`
	lowerIsBetter = `inst, loops, cycles, spills, fills, sends, code size, bytes, dwords, dw, quadwords, scratch, spill cost,
		nops, non-nops, mov, cov, last-baryf, last-helper, half, full, constlen, cat0, cat1, cat2, cat3, cat4, cat5, cat6, cat7,
		stp, ldp, sstall, (ss), systall, (sy), preamble inst, max_sun,
		gpr, gprs, regs, registers, registers used, temps, max-temps, uniforms, uniforms used, immediates, consts, lits, local,
		alu_groups, cf, stack, vinst, sinst, predicate, flowcontrol, tex, sfu-stalls, inst-and-stalls,
		bundles, tuples, clauses, arith, texture, vary, ldst, fma, cvt, sfu, v, t, ls, alu, fscib, ic,
		sgprs, vgprs, spilled sgprs, spilled vgprs, privmem vgprs, lds, lds size, scratch size, copies, branches, latency,
		inverse throughput, vmem clause, smem clause, pre-sched sgprs, pre-sched vgprs, valu, salu, vmem, smem, busy cycles,
		scratch memory size, max live registers, workgroup memory size, non ssa regs after nir, grf registers,
		nops count, mov count, cov count, half-registers used, last interpolation instruction, last helper instruction,
		instructions with ss sync bit, instructions with sy sync bit, estimated cycles stalled on ss, estimated cycles stalled on sy,
		cat0 instructions, cat1 instructions, cat2 instructions, cat3 instructions, cat4 instructions, cat5 instructions,
		cat6 instructions, cat7 instructions, stp count, ldp count, preamble instruction count,
		number of gprs, slm size, static cycle count, spills to memory, fills from memory, spills to reg, fills from reg`
)

// Metric returns the metric that a driver calls by a name.
func Metric(name string) result.Metric {
	if usual, ok := synonyms[strings.ToLower(name)]; ok {
		name = usual
	}
	in := func(list string) bool {
		return slices.ContainsFunc(strings.Split(list, ","), func(known string) bool { return strings.EqualFold(strings.TrimSpace(known), name) })
	}
	switch {
	case in(lowerIsBetter):
		return result.Metric{Name: name, Better: result.Lower}
	case in(higherIsBetter):
		return result.Metric{Name: name, Better: result.Higher}
	}
	return result.Metric{Name: name, Better: result.Neutral}
}

// maxMetrics is far above the thirty that the wordiest driver has.
const maxMetrics = 256

var errTooManyMetrics = fmt.Errorf("there are more metrics than the limit of %d", maxMetrics)

// metrics are those of a target, in the order in which they were first seen.
type metrics []result.Metric

// A layout is what the lines of one shape have in common.
type layout struct {
	key     result.Key
	note    string
	columns []int         // for each number in the line, its metric's index, or -1
	blank   result.Values // long enough for those metrics, with none measured
	number  int           // in its log, from 1
}

// layout returns the layout for numbers with names, and adds the metrics that are new.
// A number that has the empty name is no metric.
func (m *metrics) layout(key result.Key, names []string) (*layout, error) {
	if len(names) > maxMetrics {
		return nil, errTooManyMetrics
	}
	l, all := &layout{key: key}, *m
	for _, name := range names {
		column := -1
		if name != "" {
			metric := Metric(plain.Line(name))
			if column = slices.IndexFunc(all, func(m result.Metric) bool { return strings.EqualFold(m.Name, metric.Name) }); column < 0 {
				column, all = len(all), append(all, metric)
			}
			if slices.Contains(l.columns, column) {
				return nil, errors.New("it has " + name + " twice")
			}
		}
		for len(l.blank) <= column {
			l.blank = append(l.blank, math.NaN())
		}
		l.columns = append(l.columns, column)
	}
	if len(all) > maxMetrics {
		return nil, errTooManyMetrics
	}
	*m = all
	return l, nil
}

// shader returns the shader that some numbers describe.
func (l *layout) shader(numbers []float64) result.Shader {
	s := result.Shader{Key: l.key, Note: l.note, Values: slices.Clone(l.blank)}
	for i, column := range l.columns {
		if column >= 0 {
			s.Values[column] = numbers[i]
		}
	}
	return s
}
