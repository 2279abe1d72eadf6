package opencl

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"

	"github.com/shaderdb/shaderdb/compiler/internal/pick"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// A print buffer starts with two words: how many bytes after them have been claimed, and how many there are.
// The rest starts as zeros. Each call of printf claims a record, and writes it if it fits. A record is a word with its
// length, and then items: the format's address, and each argument. An item is a word that has its lanes in
// the high half and the bytes of each in the low, and then those lanes, padded to a word.
const (
	wordBytes   = 4
	printHeader = 2 * wordBytes
)

func itemBytes(t ir.Type) uint32 {
	return wordBytes + ir.AlignUp(uint32(t.Lanes()*t.Bytes()), wordBytes)
}

// Printf writes a record of the format's address and the arguments. It returns 0, or -1 if the buffer is full.
func (b Builder) Printf(items []ir.Value) ir.Value {
	id := b.Program.HiddenBuffer(b.Shader, ir.PrintBuffer)
	buffer, length := Pointer{Address: b.Address(id), Mode: ir.Global, Align: wordBytes}, uint32(wordBytes)
	for _, item := range items {
		length += itemBytes(b.Type(item))
	}
	claimed := b.Access(ir.OpAtomicMem, ir.I32, buffer, ir.AtomicAdd, b.Int(int(length)), ir.None)
	end := b.Binary(ir.OpIAdd, claimed, b.Int(int(length)))
	fits := b.Binary(ir.OpAnd, b.Binary(ir.OpULt, claimed, end), b.Binary(ir.OpUGe, b.Read(ir.I32, b.Plus(buffer, wordBytes)), end))
	b.when(fits, func() {
		at := b.Plus(buffer, printHeader)
		at.Address = b.Binary(ir.OpIAdd, at.Address, b.Convert(ir.OpU2U, ir.I64, claimed))
		b.Write(at, b.Int(int(length)))
		offset := uint32(wordBytes)
		for _, item := range items {
			t := b.Type(item)
			b.Write(b.Plus(at, offset), b.Int(t.Lanes()<<16|t.Bytes()))
			b.Write(b.Plus(at, offset+wordBytes), item)
			offset += itemBytes(t)
		}
	})
	return b.Select(fits, b.Int(0), b.Int(-1))
}

// NewPrintBuffer returns an empty buffer for a kernel's printf, with room for some bytes of records.
func NewPrintBuffer(room int) []byte {
	buffer := make([]byte, printHeader+room)
	binary.LittleEndian.PutUint32(buffer[wordBytes:], uint32(room))
	return buffer
}

var errDamaged = errors.New("the print buffer is damaged")

// Printed returns the text that a kernel's calls of printf stand for. Its strings are in the kernel's constant data.
func Printed(buffer, constants []byte) (string, error) {
	var text strings.Builder
	for rest := buffer[min(printHeader, len(buffer)):]; len(rest) >= wordBytes; {
		length := int(binary.LittleEndian.Uint32(rest))
		if length == 0 {
			break
		}
		if length < wordBytes || length > len(rest) {
			return text.String(), errDamaged
		}
		r := record{items: rest[wordBytes:length], constants: constants}
		lanes, _ := r.next()
		if text.WriteString(conversion().ReplaceAllStringFunc(r.text(lanes[0]), r.convert)); r.damaged {
			return text.String(), errDamaged
		}
		rest = rest[length:]
	}
	return text.String(), nil
}

type record struct {
	items, constants []byte
	damaged          bool
}

// next takes an item, and returns its lanes and the bits of each.
func (r *record) next() (lanes []uint64, bits int) {
	if len(r.items) >= wordBytes {
		size, n := int(binary.LittleEndian.Uint16(r.items)), int(binary.LittleEndian.Uint16(r.items[2:]))
		if end := wordBytes + (size*n+wordBytes-1)&^(wordBytes-1); n > 0 && size > 0 && size <= 8 && end <= len(r.items) {
			for i := range n {
				var lane [8]byte
				copy(lane[:size], r.items[wordBytes+i*size:])
				lanes = append(lanes, binary.LittleEndian.Uint64(lane[:]))
			}
			r.items = r.items[end:]
			return lanes, 8 * size
		}
	}
	r.damaged = true
	return []uint64{0}, 32
}

func (r *record) text(address uint64) string {
	if uint32(address>>32) != ir.Window(ir.Constant) || int(uint32(address)) >= len(r.constants) {
		return "(null)"
	}
	text, _, _ := bytes.Cut(r.constants[uint32(address):], []byte{0})
	return string(text)
}

// conversion matches the flags and the width, the precision, the lanes, the length and the letter.
var conversion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%([-+ #0]*\d{0,4})(\.\d{0,4})?(?:v\d+)?(hh|hl|h|l)?([diouxXfFeEgGaAcsp%])`)
})

func (r *record) convert(spec string) string {
	parts := conversion().FindStringSubmatch(spec)
	flags, precision, length, letter := parts[1], parts[2], parts[3], parts[4]
	if letter == "%" {
		return letter
	}
	lanes, bits := r.next()
	if strings.HasPrefix(length, "h") && strings.ContainsAny(letter, "diouxX") {
		bits = min(bits, map[string]int{"hh": 8, "h": 16, "hl": 32}[length]) // the argument was promoted
	}
	texts := make([]string, len(lanes))
	for i, lane := range lanes {
		switch verb := "%" + flags + precision; letter {
		case "d", "i":
			texts[i] = fmt.Sprintf(verb+"d", ir.SignExtend(lane, bits))
		case "o", "u", "x", "X":
			texts[i] = fmt.Sprintf(verb+strings.Replace(letter, "u", "d", 1), lane&(^uint64(0)>>(64-bits)))
		case "c":
			texts[i] = fmt.Sprintf(verb+"s", []byte{byte(lane)})
		case "s":
			texts[i] = fmt.Sprintf(verb+"s", r.text(lane))
		case "p":
			texts[i] = fmt.Sprintf("%"+flags+"s", fmt.Sprintf("%#x", lane))
		default:
			texts[i] = formatFloat(flags, precision, letter, ir.DecodeFloat(lane, max(bits, 16)))
		}
	}
	return strings.Join(texts, ",")
}

// formatFloat makes up for where Go's verbs differ from C's.
func formatFloat(flags, precision, letter string, x float64) string {
	if math.IsInf(x, 0) || math.IsNaN(x) {
		word := strings.ToLower(strings.TrimPrefix(fmt.Sprint(x), pick.If(strings.Contains(flags, "+"), "", "+")))
		return fmt.Sprintf("%"+strings.TrimLeft(flags, "+ #0")+"s", pick.If(letter < "a", strings.ToUpper(word), word))
	}
	if letter == "a" || letter == "A" {
		// Go writes two digits of exponent at least.
		text := fmt.Sprintf("%"+flags+precision+pick.If(letter == "a", "x", "X"), x)
		return strings.NewReplacer("p+0", "p+", "p-0", "p-", "P+0", "P+", "P-0", "P-").Replace(text)
	}
	return fmt.Sprintf("%"+flags+cmp.Or(precision, ".6")+letter, x)
}
