package statslog

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/plain"
)

// Messages reads what drivers say of a shader, in any of these grammars:
//
//	FS SIMD8 shader: 5 inst, 0:0 spills:fills, scheduled with mode top-down, compacted 80 to 48 bytes.
//	Shader Stats: SGPRS: 24 Code Size: 220 (PS, W64)
//	type: 4, gpr: 6, inst: 27
//
// The zero value is ready for use.
type Messages struct {
	metrics metrics
	shapes  map[string]shape
	// latest holds the last shape of statistics for each beginning of a message, such as "FS shader".
	latest map[string]shape
	// typed counts the messages of the last grammar, by their type.
	typed [6]int

	skeleton []byte
	numbers  []float64
}

// A shape is the meaning of a skeleton: statistics, a fault, or with neither, some other message.
type shape struct {
	layout *layout
	err    error
	words  []string // the skeleton, cut at its holes
}

// Shader returns the shader that a message describes, or nil if it holds no statistics.
func (m *Messages) Shader(message string) (*result.Shader, error) {
	layout, numbers, err := m.split([]byte(message))
	if layout == nil {
		return nil, err
	}
	return new(layout.shader(numbers)), nil
}

// Named returns a shader whose statistics came apart from their names, as a Vulkan driver's do.
func (m *Messages) Named(key result.Key, names []string, numbers []float64) (result.Shader, error) {
	layout, err := m.metrics.layout(key, names)
	if err != nil {
		return result.Shader{}, err
	}
	return layout.shader(numbers), nil
}

// Metrics names the values of the shaders so far.
func (m *Messages) Metrics() []result.Metric { return m.metrics }

// hole stands for a number in a skeleton.
const hole = "\x00"

const typePrefix = "type: "

// split returns a message's layout, and its numbers, which are valid until the next call.
func (m *Messages) split(message []byte) (*layout, []float64, error) {
	from := 1
	if bytes.HasPrefix(message, []byte(typePrefix)) {
		from = len(typePrefix) + 1 // the type is part of the skeleton
		if kind := int(message[min(len(typePrefix), len(message)-1)] - '0'); kind < len(m.typed) {
			m.typed[kind]++
		}
	} else if colon := bytes.IndexByte(message, ':'); colon > 0 {
		from = colon // and so is the stage
	}
	head := message[:min(from, len(message))]
	if s := m.latest[string(head)]; s.layout != nil && m.match(message, s.words) {
		return s.layout, m.numbers, nil
	}
	m.takeNumbers(message, from)
	s, known := m.shapes[string(m.skeleton)]
	if !known {
		s.layout, s.err = m.parse(string(m.skeleton))
		s.words = strings.Split(string(m.skeleton), hole)
		if m.shapes == nil {
			m.shapes, m.latest = map[string]shape{}, map[string]shape{}
		}
		const mostShapes = 4096 // other messages may all differ
		if s.layout != nil || len(m.shapes) < mostShapes {
			m.shapes[string(m.skeleton)] = s
		}
	}
	if s.layout != nil && len(s.layout.columns) != len(m.numbers) {
		return nil, nil, errors.New("it has a NUL character")
	}
	if s.layout != nil && s.err == nil && m.latest[string(head)].layout != s.layout {
		m.latest[string(head)] = s
	}
	return s.layout, m.numbers, s.err
}

// exactDigits is the length of the longest counts that are sure to fit a float64.
const exactDigits = 15

// match is a short cut for takeNumbers, for a message that has plain counts between known words.
func (m *Messages) match(message []byte, words []string) bool {
	numbers := m.numbers[:0]
	for k, word := range words {
		if len(message) < len(word) || string(message[:len(word)]) != word {
			return false
		}
		if message = message[len(word):]; k == len(words)-1 {
			break
		}
		count, i := 0, 0
		for ; i < len(message) && isDigit(message[i]); i++ {
			count = 10*count + int(message[i]-'0')
		}
		if i == 0 || i > exactDigits || i+1 < len(message) && message[i] == '.' && isDigit(message[i+1]) {
			return false
		}
		numbers, message = append(numbers, float64(count)), message[i:]
	}
	m.numbers = numbers
	return len(message) == 0
}

// takeNumbers separates a message into its numbers and its skeleton. A number follows a space or
// a colon, so the digits in a name stay.
func (m *Messages) takeNumbers(message []byte, from int) {
	skeleton, numbers, copied := m.skeleton[:0], m.numbers[:0], 0
	for i := from; i < len(message); i++ {
		if !isDigit(message[i]) {
			continue
		}
		start := i
		if message[i-1] == '-' && i >= 2 {
			start--
		}
		if before := message[start-1]; before != ' ' && before != ':' {
			continue
		}
		var count uint64
		for ; i < len(message) && isDigit(message[i]); i++ {
			count = 10*count + uint64(message[i]-'0')
		}
		value := float64(count)
		if fraction := i+1 < len(message) && message[i] == '.' && isDigit(message[i+1]); fraction || message[start] == '-' || i-start > exactDigits {
			if fraction {
				for i++; i < len(message) && isDigit(message[i]); {
					i++
				}
			}
			var err error
			if value, err = strconv.ParseFloat(string(message[start:i]), 64); err != nil {
				continue
			}
		}
		skeleton, numbers, copied = append(append(skeleton, message[copied:start]...), hole[0]), append(numbers, value), i
	}
	skeleton = append(skeleton, message[copied:]...)
	m.skeleton, m.numbers = skeleton, numbers
}

var (
	valueFirst = regexp.MustCompile(`^(.*?)(?: (SIMD[\dx]+|vec4))? shader: +(.*?)\.?$`)
	valueField = regexp.MustCompile(`^(\x00(?::\x00)*) +([^\x00 ][^\x00]*)$`)
	nameField  = regexp.MustCompile(`^[ ,]*([^\x00:,]+): *\x00`)
	radeonTail = regexp.MustCompile(`^ *(?:\(([\w ]+), W(\d+)\))?$`)
)

func (m *Messages) parse(skeleton string) (*layout, error) {
	if fields, ok := strings.CutPrefix(skeleton, "Shader Stats:"); ok {
		return m.parseRadeon(fields)
	}
	if rest, ok := strings.CutPrefix(skeleton, typePrefix); ok && strings.Contains(rest, hole) {
		kind, fields, _ := strings.Cut(rest, ",")
		names, tail := nameFields(fields)
		if tail != "" || len(names) == 0 {
			return nil, unreadableField(tail)
		}
		return m.metrics.layout(result.Key{Stage: stageOfType(kind, currentTypes)}, names)
	}
	if !strings.Contains(skeleton, " shader: ") {
		return nil, nil
	}
	parts := valueFirst.FindStringSubmatch(skeleton)
	if parts == nil || !strings.HasPrefix(parts[3], hole) && !strings.Contains(parts[3], ", "+hole+" ") {
		return nil, nil // such as a notice that a shader is compiled again
	}
	var names []string
	var note string
	for field := range strings.SplitSeq(parts[3], ",") {
		field = strings.TrimSpace(field)
		values := valueField.FindStringSubmatch(field)
		switch mode, isMode := strings.CutPrefix(field, "scheduled with mode "); {
		case isMode && !strings.Contains(mode, hole):
			note = "scheduled: " + plain.Line(mode)
		case field == "Promoted "+hole+" constants":
			names = append(names, "promoted constants")
		case field == "compacted "+hole+" to "+hole+" bytes":
			names = append(names, "", "code size")
		case values == nil || strings.Count(values[1], ":") != strings.Count(values[2], ":") || strings.Contains(field, " - "):
			return nil, unreadableField(field)
		default:
			names = append(names, strings.Split(values[2], ":")...)
		}
	}
	l, err := m.metrics.layout(result.Key{Stage: plain.Line(parts[1]), Variant: parts[2]}, names)
	if err == nil {
		l.note = note
	}
	return l, err
}

func (m *Messages) parseRadeon(fields string) (*layout, error) {
	names, tail := nameFields(fields)
	end := radeonTail.FindStringSubmatch(tail)
	if end == nil || len(names) == 0 {
		return nil, unreadableField(tail)
	}
	key := result.Key{Stage: end[1]}
	if end[2] == "" {
		return m.metrics.layout(key, names)
	}
	// The wave size is the compiler's choice, so shaders pair up across a change in it.
	l, err := m.metrics.layout(key, append(names, "wave size"))
	if err == nil {
		last := len(l.columns) - 1
		size, _ := strconv.Atoi(end[2]) // they are digits
		l.blank[l.columns[last]], l.columns = float64(size), l.columns[:last]
	}
	return l, err
}

// nameFields reads as many fields of the form NAME: NUMBER as there are.
func nameFields(fields string) (names []string, rest string) {
	for {
		field := nameField.FindStringSubmatch(fields)
		if field == nil || strings.Contains(field[1], " - ") {
			return names, fields
		}
		names, fields = append(names, field[1]), fields[len(field[0]):]
	}
}

func unreadableField(field string) error {
	return fmt.Errorf("%.60q is not a statistic", strings.ReplaceAll(field, hole, "N"))
}

// The stages that nouveau's types have stood for.
var (
	currentTypes = []string{"VS", "TCS", "TES", "GS", "FS", "CS"}
	formerTypes  = []string{"VS", "FS", "GS", "TCS", "TES", "CS"}
)

func stageOfType(kind string, stages []string) string {
	if n, err := strconv.ParseUint(kind, 10, 8); err == nil && int(n) < len(stages) {
		return stages[n]
	}
	return "type " + plain.Line(kind)
}

// nameStages renames the stages of a log from a release in which type 1 was the fragment shader.
// Today it is the tessellation control shader, which never comes without a shader of type 2.
func (m *Messages) nameStages() {
	if m.typed[1] <= m.typed[2]+m.typed[4] {
		return
	}
	for skeleton, s := range m.shapes {
		if rest, ok := strings.CutPrefix(skeleton, typePrefix); ok && s.layout != nil {
			kind, _, _ := strings.Cut(rest, ",")
			s.layout.key.Stage = stageOfType(kind, formerTypes)
		}
	}
}
