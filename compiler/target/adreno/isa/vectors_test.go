package isa

import (
	"strconv"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/target/internal/peertest"
)

func TestMesaVectorsRoundTrip(t *testing.T) {
	for digits, text := range peertest.Vectors(t, "a630") {
		word, err := strconv.ParseUint(digits, 16, 64)
		if err != nil {
			t.Fatal(err)
		}
		if in, err := Decode(word); err != nil || in.String() != text || Encode(in) != word {
			t.Errorf("%s %s: got %016x %s, %v", digits, text, Encode(in), in, err)
		}
	}
}
