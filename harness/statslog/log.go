package statslog

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"path"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/plain"
)

// A Log is an imported file, packed. It is a [result.Source] with one target.
type Log struct {
	run     result.Run // without programs
	layouts []*layout
	root    int // the length of the folder that all paths start with, and names leave out

	// records holds a record for each shader: the distance back to its program's last record, its
	// layout's number, its code's hash and its numbers. They are in pages, so growing copies nothing.
	records [][]byte
	// paths is the page that new paths are cut from, which spares the collector an object for each.
	paths    strings.Builder
	programs []program
	// While the file is read, indices finds programs by their paths, and latest is that of the line before.
	indices map[string]int32
	latest  struct {
		spelt []byte
		index int32
	}

	unpacked result.Program
	values   []float64
}

type program struct {
	path string
	last int64 // the place of its last record
	cpu  time.Duration
}

const pageBytes = 1 << 20

func newLog() *Log {
	l := &Log{indices: map[string]int32{}, records: [][]byte{make([]byte, 1, 4<<10)}}
	l.run.Corpus.Import = new(result.Import)
	return l
}

// programAt returns the index of the program with a path, which it adds if it is new.
func (l *Log) programAt(spelt []byte) int32 {
	index, known := l.indices[string(spelt)]
	if known {
		return index
	}
	name := l.cleanPath(spelt)
	if index, known = l.indices[name]; !known {
		if len(l.programs) == cap(l.programs) { // append's small steps would copy a long list five times over
			l.programs = slices.Grow(l.programs, len(l.programs))
		}
		index = int32(len(l.programs))
		l.indices[name], l.programs = index, append(l.programs, program{path: name})
	}
	return index
}

// add appends a shader to the program with a path, and returns that.
func (l *Log) add(spelt []byte, shape *layout, numbers []float64, code result.Hash) *program {
	if len(l.programs) == 0 || !bytes.Equal(spelt, l.latest.spelt) {
		l.latest.spelt, l.latest.index = append(l.latest.spelt[:0], spelt...), l.programAt(spelt)
	}
	if shape.number == 0 {
		l.layouts = append(l.layouts, shape)
		shape.number = len(l.layouts)
	}
	if len(l.records[len(l.records)-1])+(3+len(numbers))*binary.MaxVarintLen64 > pageBytes {
		l.records = append(l.records, make([]byte, 0, pageBytes))
	}
	p, page := &l.programs[l.latest.index], &l.records[len(l.records)-1]
	place, record := int64(len(l.records)-1)*pageBytes+int64(len(*page)), *page
	record = binary.AppendUvarint(record, uint64(place-p.last))
	record = binary.AppendUvarint(record, uint64(shape.number))
	record = binary.AppendUvarint(record, uint64(code))
	for _, n := range numbers {
		if count := uint32(n); float64(count) == n {
			record = binary.AppendUvarint(record, uint64(count)+1)
		} else {
			record = binary.LittleEndian.AppendUint64(append(record, 0), math.Float64bits(n))
		}
	}
	*page, p.last = record, place
	return p
}

func (l *Log) cleanPath(spelt []byte) string {
	if l.paths.Len()+len(spelt) > l.paths.Cap() {
		l.paths.Reset()
		l.paths.Grow(max(len(spelt), pageBytes/16))
	}
	l.paths.Write(spelt)
	kept := l.paths.String()[l.paths.Len()-len(spelt):]
	return path.Clean(plain.Line(strings.ReplaceAll(kept, `\`, "/")))
}

// finish sorts the programs, and names them as a corpus would.
func (l *Log) finish(metrics []result.Metric, csv bool) {
	l.indices = nil
	slices.SortFunc(l.programs, func(a, b program) int { return strings.Compare(a.path, b.path) })
	target := result.Target{Name: "log", Driver: "not recorded", Metrics: metrics}
	if csv {
		target.Name = "csv"
	}
	l.run.Targets, l.run.Complete = []result.Target{target}, len(l.programs) > 0
	if len(l.programs) == 0 {
		return
	}
	first, last := l.programs[0].path, l.programs[len(l.programs)-1].path
	for i := 0; i < min(len(first), len(last)) && first[i] == last[i]; i++ {
		if first[i] == '/' {
			l.root = i + 1
		}
	}
	if !slices.ContainsFunc(l.programs, func(p program) bool { return strings.Contains(p.path[l.root:], "/") }) {
		l.root = l.parent(l.root) // the folder is one application
	}
	for _, p := range l.programs {
		l.run.Corpus.Import.Seconds += p.cpu.Seconds()
	}
}

func (l *Log) parent(root int) int {
	return strings.LastIndexByte(l.programs[0].path[:max(root-1, 0)], '/') + 1
}

// alignWith moves the root up to the folder from which most of some names are the other side's too.
func (l *Log) alignWith(other result.Source) {
	const samples = 64
	for root, most := l.root, 0; len(l.programs) > 0; root = l.parent(root) {
		shared := 0
		for i := 0; i < len(l.programs); i += 1 + len(l.programs)/samples {
			if _, found := sort.Find(other.Len(), func(j int) int {
				name, _ := other.Identify(j)
				return cmp.Compare(l.programs[i].path[root:], name)
			}); found {
				shared++
			}
		}
		if shared > most {
			l.root, most = root, shared
		}
		if root == 0 {
			return
		}
	}
}

// Outline implements [result.Source].
func (l *Log) Outline() *result.Run { return &l.run }

// Len implements [result.Source].
func (l *Log) Len() int { return len(l.programs) }

// Identify implements [result.Source].
func (l *Log) Identify(i int) (string, result.Hash) { return l.programs[i].path[l.root:], 0 }

// At implements [result.Source].
func (l *Log) At(i int) *result.Program {
	if l.unpacked.Outcomes == nil {
		l.unpacked.Outcomes = make([]result.Outcome, 1)
	}
	p, out := &l.programs[i], &l.unpacked
	shaders := out.Outcomes[0].Shaders[:0]
	l.values = l.values[:0]
	for place := p.last; place != 0; {
		record := l.records[place/pageBytes][place%pageBytes:]
		next := func() uint64 {
			n, size := binary.Uvarint(record)
			record = record[size:]
			return n
		}
		place -= int64(next())
		shape := l.layouts[next()-1]
		s := result.Shader{Key: shape.key, Note: shape.note, Code: result.Hash(next())}
		start := len(l.values)
		l.values = append(l.values, shape.blank...)
		s.Values = l.values[start:len(l.values):len(l.values)]
		for _, column := range shape.columns {
			n := next()
			value := float64(n - 1)
			if n == 0 {
				value, record = math.Float64frombits(binary.LittleEndian.Uint64(record)), record[8:]
			}
			if column >= 0 {
				s.Values[column] = value
			}
		}
		shaders = append(shaders, s)
	}
	slices.Reverse(shaders)
	out.Name, out.Path, out.CPU = p.path[l.root:], p.path, p.cpu
	out.Outcomes[0] = result.Outcome{Target: l.run.Targets[0].Name, Status: result.OK, Shaders: shaders}
	return out
}

// Whole implements [result.Source].
func (l *Log) Whole() *result.Run {
	run := l.run
	run.Programs = make([]result.Program, l.Len())
	for i := range run.Programs {
		l.unpacked, l.values = result.Program{}, nil // so that the last program's memory is not reused
		run.Programs[i] = *l.At(i)
	}
	l.unpacked, l.values = result.Program{}, nil
	run.Corpus.Digest = result.Digest(run.Programs)
	return &run
}
