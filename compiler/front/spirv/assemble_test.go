package spirv_test

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/internal/spv"
)

// numbers gives the constants of package spv by their names.
var numbers = sync.OnceValue(func() map[string]uint32 {
	table := map[string]uint32{}
	files, _ := filepath.Glob("../../internal/spv/*.go")
	for _, file := range files {
		source, _ := os.ReadFile(file)
		for _, m := range regexp.MustCompile(`(?m)^\t(\w+) +\w+ = (\w+)$`).FindAllStringSubmatch(string(source), -1) {
			n, _ := strconv.ParseUint(m[2], 0, 32)
			table[m[1]] = uint32(n)
		}
	}
	return table
})

// assemble reads instructions, one to a line or between semicolons, such as `%x = IAdd %uint %a %b`.
// An operand is an id, a number, a quoted word, or the name of a constant in package spv.
func assemble(t testing.TB, text string) string {
	t.Helper()
	ids := map[string]uint32{}
	words := []uint32{spv.Magic, spv.Version(1, 6), 0, 0, 0}
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == ';' }) {
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		if len(fields) > 2 && fields[1] == "=" {
			result := fields[0]
			fields = fields[1:]
			if fields[0], fields[1] = fields[1], result; spv.Op(numbers()["Op"+fields[0]]).Shape() == spv.Typed {
				fields[1], fields[2] = fields[2], result
			}
		}
		fields[0] = "Op" + fields[0]
		head := len(words)
		for _, field := range fields {
			integer, notInteger := strconv.ParseInt(field, 0, 64)
			float, notFloat := strconv.ParseFloat(field, 32)
			switch n, named := numbers()[field]; {
			case named:
				words = append(words, n)
			case field[0] == '%':
				if ids[field] == 0 {
					ids[field] = uint32(len(ids) + 1)
				}
				words = append(words, ids[field])
			case field[0] == '"':
				words = spv.AppendLiteral(words, strings.Trim(field, `"`))
			case notInteger == nil:
				words = append(words, uint32(integer))
			case notFloat == nil:
				words = append(words, math.Float32bits(float32(float)))
			default:
				t.Fatalf("cannot assemble %q in %q", field, line)
			}
		}
		words[head] = spv.Head(spv.Op(words[head]), len(words)-head)
	}
	words[spv.HeaderBound] = uint32(len(ids) + 1)
	return encode(binary.LittleEndian, words)
}

func encode(order binary.ByteOrder, words []uint32) string {
	module, _ := binary.Append(nil, order, words)
	return string(module)
}
