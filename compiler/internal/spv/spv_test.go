package spv

import (
	"encoding/binary"
	"slices"
	"testing"
)

func TestEitherByteOrderGivesTheSameWords(t *testing.T) {
	want := []uint32{Magic, Version(1, 3), 0, 9, 0, Head(OpCapability, 2), uint32(CapShader)}
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		module, _ := binary.Append(nil, order, want)
		got, err := AppendWords(nil, string(module))
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%v: got %x, %v", order, got, err)
		}
		if _, err := AppendWords(nil, string(module[:len(module)-1])); err == nil {
			t.Errorf("%v: a module that ends inside a word was read", order)
		}
	}
}

func TestLiteralsReadBack(t *testing.T) {
	for _, text := range []string{"", "abc", "main", GLSLSet} {
		got, rest := AppendText(nil, append(AppendLiteral(nil, text), 7))
		if string(got) != text || !slices.Equal(rest, []uint32{7}) {
			t.Errorf("%q came back as %q, followed by %v", text, got, rest)
		}
	}
}

func TestEveryListedOpIsFound(t *testing.T) {
	for _, e := range ops {
		if e.op.String() != "Op"+e.name || e.op.Shape() != e.shape {
			t.Errorf("Op%s reads as %v", e.name, e.op)
		}
	}
}
