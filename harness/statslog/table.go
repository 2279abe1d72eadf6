package statslog

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/plain"
)

// A table is the header of a CSV, which a file that was joined from several repeats and may change.
type table struct {
	separator byte
	names     []string
	// The columns that are not metrics. Those that a header may lack are -1.
	database, pipeline, executable, duration, code int
	metrics                                        []int
	layouts                                        map[string]*layout // by executable

	cells   []string
	numbers []float64
}

const pipelineColumn = "pipeline hash"

func isHeader(line []byte) bool {
	if !bytes.Contains(line, []byte("ipeline")) && !bytes.Contains(line, []byte("IPELINE")) {
		return false // spares the rows the copy
	}
	line = bytes.ToLower(line)
	return bytes.Contains(line, []byte(pipelineColumn)) && bytes.Contains(line, []byte("executable name"))
}

// IsCodeHash reports whether a statistic of a Vulkan driver identifies the code.
func IsCodeHash(name string) bool { return strings.EqualFold(name, "hash") }

// IsHash reports whether a statistic of a Vulkan driver identifies something, and so is no metric.
func IsHash(name string) bool { return slices.ContainsFunc(strings.Fields(name), IsCodeHash) }

func newTable(line string) (*table, error) {
	t := &table{separator: ',', database: -1, pipeline: -1, executable: -1, duration: -1, code: -1, layouts: map[string]*layout{}}
	for _, other := range []byte(";\t|") {
		if strings.Count(line, string(other)) > strings.Count(line, string(t.separator)) {
			t.separator = other
		}
	}
	if err := t.split(line); err != nil {
		return nil, err
	}
	t.trim()
	t.names = slices.Clone(t.cells)
	for i, name := range t.names {
		switch name = strings.ToLower(name); {
		case name == "database":
			t.database = i
		case name == pipelineColumn:
			t.pipeline = i
		case name == "executable name":
			t.executable = i
		case name == "pso duration (ns)":
			t.duration = i
		case IsCodeHash(name):
			t.code = i
		case name != "" && name != "pipeline type" && !strings.HasSuffix(name, "duration (ns)") && !IsHash(name):
			t.metrics = append(t.metrics, i)
		}
	}
	if min(t.database, t.pipeline, t.executable) < 0 {
		return nil, errors.New("the header lacks one of the columns Database, Pipeline hash and Executable name")
	}
	return t, nil
}

// split cuts a line into the table's cells. Only a spreadsheet will have quoted any.
func (t *table) split(line string) (err error) {
	if strings.Contains(line, `"`) {
		r := csv.NewReader(strings.NewReader(line))
		r.Comma, r.LazyQuotes, r.TrimLeadingSpace = rune(t.separator), true, t.separator != '\t'
		t.cells, err = r.Read()
	} else {
		t.cells = slices.AppendSeq(t.cells[:0], strings.SplitSeq(line, string(t.separator)))
	}
	return err
}

func (t *table) trim() {
	for i, cell := range t.cells {
		t.cells[i] = strings.TrimSpace(cell)
	}
}

func (r *reader) readRow(line []byte) error {
	if isHeader(line) {
		t, err := newTable(string(line))
		if err == nil {
			r.table = t
		}
		return err
	}
	t := r.table
	if err := t.split(string(line)); err != nil {
		return err
	}
	if !slices.ContainsFunc(t.cells[1:], func(cell string) bool { return cell != "" }) && !r.unended {
		return nil // an empty row, or a message among the rows
	}
	if err := t.fit(); err != nil {
		return err
	}
	pipeline, err := strconv.ParseUint(strings.TrimPrefix(t.cells[t.pipeline], "0x"), 16, 64)
	if err != nil {
		return fmt.Errorf("the pipeline hash %.40q is not hexadecimal; a spreadsheet must import that column as text", t.cells[t.pipeline])
	}
	t.numbers = t.numbers[:0]
	for _, column := range t.metrics {
		value, err := t.number(column)
		if err != nil {
			return err
		}
		t.numbers = append(t.numbers, value)
	}
	shape, err := t.layout(&r.metrics)
	if err != nil {
		return err
	}
	var code uint64
	if t.code >= 0 {
		code, _ = strconv.ParseUint(t.cells[t.code], 0, 64) // one that a spreadsheet has rounded is unknown
	}
	p := r.add(fmt.Appendf(nil, "%s#%016x", t.cells[t.database], pipeline), shape, t.numbers, result.Hash(code))
	if t.duration >= 0 {
		if ns, err := t.number(t.duration); err == nil && ns > 0 && ns < float64(time.Hour) {
			p.cpu = time.Duration(ns) // each of its rows repeats it
		}
	}
	return nil
}

// fit makes the cells as many as the columns. Nothing is quoted, so a surplus is commas in the database's path.
func (t *table) fit() error {
	if t.separator == '\t' { // empty cells at the end went with the line's blanks
		t.cells = append(t.cells, make([]string, max(0, len(t.names)-len(t.cells)))...)
	}
	isKind := func(cell string) bool {
		return strings.EqualFold(cell, "GRAPHICS") || strings.EqualFold(cell, "COMPUTE")
	}
	if kind := slices.IndexFunc(t.cells, isKind); len(t.cells) > len(t.names) && kind > t.database+1 {
		t.cells = slices.Replace(t.cells, t.database, kind, strings.Join(t.cells[t.database:kind], ","))
	}
	t.trim()
	for len(t.cells) > len(t.names) && t.cells[len(t.cells)-1] == "" {
		t.cells = t.cells[:len(t.cells)-1]
	}
	if len(t.cells) != len(t.names) {
		return fmt.Errorf("it has %d cells, and the header %d", len(t.cells), len(t.names))
	}
	return nil
}

func (t *table) number(column int) (float64, error) {
	cell := t.cells[column]
	if n, err := strconv.Atoi(cell); err == nil {
		return float64(n), nil
	}
	switch strings.ToLower(cell) {
	case "":
		return math.NaN(), nil
	case "true":
		return 1, nil
	case "false":
		return 0, nil
	}
	if !strings.ContainsFunc(cell, func(r rune) bool { return r == '#' || unicode.IsDigit(r) }) {
		return math.NaN(), nil // someone's remark, and not a spreadsheet's error
	}
	text := cell
	if whole, fraction, ok := strings.Cut(strings.Replace(cell, ",", ".", 1), "."); ok && t.separator != ',' {
		if text = whole + "." + fraction; len(fraction) == 3 {
			text = "" // in some languages these are thousands
		}
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(value, 0) || math.Abs(value) > 1e30 {
		return 0, fmt.Errorf("%s is %.40q, which is not a plain number; a spreadsheet must not group its digits", t.names[column], cell)
	}
	return value, nil
}

func (t *table) layout(all *metrics) (l *layout, err error) {
	executable := t.cells[t.executable]
	if l = t.layouts[executable]; l != nil {
		return l, nil
	}
	var names []string
	for _, column := range t.metrics {
		names = append(names, t.names[column])
	}
	if l, err = all.layout(result.Key{Stage: plain.Line(strings.Clone(executable))}, names); err == nil {
		t.layouts[l.key.Stage] = l
	}
	return l, err
}
