package isa_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/gp"
	"github.com/shaderdb/shaderdb/compiler/target/mali400/isa/pp"
)

// eachRow visits the instructions that Mesa emitted for a processor.
func eachRow(t *testing.T, processor string, visit func(code []byte, text string)) {
	t.Helper()
	file, err := os.Open("../../../../../shared/isa/mali400-" + processor + ".tsv.gz")
	if err != nil {
		t.Skip("no encoding vectors:", err)
	}
	defer file.Close()
	rows, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for lines := bufio.NewScanner(rows); lines.Scan(); count++ {
		hex, text, _ := strings.Cut(lines.Text(), "\t")
		var code []byte
		for word := range strings.FieldsSeq(hex) {
			n, _ := strconv.ParseUint(word, 16, 32)
			code = binary.LittleEndian.AppendUint32(code, uint32(n))
		}
		visit(code, strings.ReplaceAll(text, " ,", ","))
	}
	t.Log(count, "rows")
}

func TestPixelInstructionsRoundTrip(t *testing.T) {
	eachRow(t, "pp", func(code []byte, want string) {
		program, err := pp.Decode(code)
		if err == nil {
			err = program[0].Check()
		}
		if err != nil {
			t.Fatalf("%s: %v", want, err)
		}
		if got := program[0].String(); got != want || !bytes.Equal(pp.Encode(program), code) {
			t.Fatalf("% x:\n got %s\nwant %s", code, got, want)
		}
	})
}

func TestVertexInstructionsRoundTrip(t *testing.T) {
	eachRow(t, "gp", func(code []byte, want string) {
		program, err := gp.Decode(code)
		if err == nil {
			err = program[0].Check()
		}
		if err != nil || !bytes.Equal(gp.Encode(program), code) {
			t.Fatalf("%s: %v", want, err)
		}
		// The text depends on what the instruction before loaded, which the row does not hold.
		number, _ := strconv.Atoi(want[:3])
		for port := range uint8(2 * gp.NumRegs) {
			if program[0].Format(number, &gp.Inst{Port: [2]uint8{port / 2}, Attribute: port%2 == 0}) == want {
				return
			}
		}
		t.Fatalf("% x:\n got %s\nwant %s", code, program[0].Format(number, &gp.Inst{}), want)
	})
}

func TestUnknownBitsAreRefused(t *testing.T) {
	pixel, vertex := pp.Encode([]pp.Inst{{Units: 1 << pp.UnitLoad, Stop: true}}), gp.Encode([]gp.Inst{gp.Nop()})
	if _, err := pp.Decode(pixel[:8]); err == nil {
		t.Error("a pixel instruction was cut short")
	}
	pixel[3] |= 0x80
	if _, err := pp.Decode(pixel); err == nil {
		t.Error("a pixel instruction has a stray bit")
	}
	vertex[12] |= 0x70
	if _, err := gp.Decode(vertex); err == nil {
		t.Error("a vertex instruction has an unknown operation")
	}
}
