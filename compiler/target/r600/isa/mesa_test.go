package isa

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler/target/internal/peertest"
)

// unencoded matches what a row's text takes from other words: the slot, the literals and the extended locks.
var unencoded = regexp.MustCompile(`^[xyzwt]: ?|0x[0-9A-F]{8} [^\]]*| KC[23]\[CB.*?\]| CF_INDEX_\d\b`)

func roundTrip(words []uint32, isALU bool) (text fmt.Stringer, again []uint32, err error) {
	switch {
	case isALU:
		in, err := DecodeALU(words)
		return &in, in.Append(nil), err
	case len(words) == 3:
		in, err := DecodeFetch(words)
		again, in.Mode = in.Append(nil)[:3], 0 // which Mesa does not print
		return &in, again, err
	}
	in, err := DecodeCF(words)
	return &in, in.Append(nil), err
}

func TestMesaVectorsRoundTrip(t *testing.T) {
	for digits, text := range peertest.Vectors(t, "r600") {
		var words []uint32
		for field := range strings.FieldsSeq(digits) {
			word, err := strconv.ParseUint(field, 16, 32)
			if err != nil {
				t.Fatal(err)
			}
			words = append(words, uint32(word))
		}
		if strings.HasPrefix(text, "MEM_SCRATCH") { // where Mesa prints a mark that it does not encode
			text = strings.TrimSuffix(text, " MARK")
		}
		in, again, err := roundTrip(words, text[1] == ':')
		if err != nil || !slices.Equal(again, words) || !slices.Equal(strings.Fields(in.String()), strings.Fields(unencoded.ReplaceAllString(text, ""))) {
			t.Errorf("%s %s: got %08X %s, %v", digits, text, again, in, err)
		}
	}
}
