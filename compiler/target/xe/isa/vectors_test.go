package isa

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/target/internal/peertest"
)

// A vector is an instruction that Mesa emitted, and Mesa's text for it.
type vector struct {
	code []byte
	text string
	inst Inst
}

func readVectors(tb testing.TB) []vector {
	tb.Helper()
	var vectors []vector
	for digits, text := range peertest.Vectors(tb, "xe") {
		var err error
		v := vector{text: text}
		if v.code, err = hex.DecodeString(digits); err != nil {
			tb.Fatal(err)
		}
		if size, err := decodeInst(&v.inst, v.code); err != nil || size != len(v.code) {
			tb.Fatalf("%s: decoded %d bytes: %v", text, size, err)
		}
		vectors = append(vectors, v)
	}
	return vectors
}

// The two texts differ in comments, label numbers, message summaries, unused operands, the mark of
// compaction, and the parts of a ternary region that are not encoded.
var (
	notCompared = regexp.MustCompile(` /\* \S+ \*/|(LABEL|L)-?\d+|MsgDesc:[^{]*| null<\d,\d,\d>\w+|align1| compacted|;`)
	spellings   = strings.NewReplacer(" ", "", "<1,1,1>", "<8,8,1>", ".0<", "<")
)

func TestVectors(t *testing.T) {
	essence := func(text string) string { return spellings.Replace(notCompared.ReplaceAllString(text, "")) }
	for _, v := range readVectors(t) {
		if got := v.inst.String(); essence(got) != essence(v.text) {
			t.Errorf("%x decodes to\n\t%s, want\n\t%s", v.code, got, v.text)
		}
		if got := appendInst(nil, &v.inst); !bytes.Equal(got, v.code) {
			t.Errorf("%s encodes to\n\t%x, want\n\t%x", v.text, got, v.code)
		}
	}
}

func BenchmarkAssemble(b *testing.B) {
	var insts []Inst
	for _, v := range readVectors(b) {
		v.inst.JIP, v.inst.UIP = 0, 0
		insts = append(insts, v.inst)
	}
	var a Assembler
	var code []byte
	b.ReportAllocs()
	for b.Loop() {
		code = a.Assemble(code[:0], insts)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(insts)), "ns/inst")
}
