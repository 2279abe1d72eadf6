package container

import (
	"bytes"
	"encoding/hex"
	"testing"
)

// The sums are those that vkd3d-dxbc gives. The padding differs at 56 bytes into a block.
func TestChecksum(t *testing.T) {
	for size, want := range map[int]string{
		0:   "fe5d4a62982c0cee15b5d0d6dcbb48e0",
		28:  "4daacc3b285f14088cfbc8cbf4dd80a6",
		32:  "37489d5d16886358c9cd4faf67e6b33c",
		40:  "b3fcea7c3808a616be4aff5395838bad",
		200: "a216ddcce217e2ddb16466ac4cae3c5e",
	} {
		var sum [16]byte
		if new(Writer).checksum(sum[:], emptyContainer(size)[checkedFrom:]); hex.EncodeToString(sum[:]) != want {
			t.Errorf("a part of %d bytes gives %x", size, sum)
		}
	}
}

// emptyContainer has one part, of zeros.
func emptyContainer(size int) []byte {
	head := appendWords([]byte(magic), 0, 0, 0, 0, 1, uint32(headerSize+12+size), 1, headerSize+4)
	return appendZeros(appendWords(append(head, "ZERO"...), uint32(size)), size)
}

func TestTheProgramIsFoundAgain(t *testing.T) {
	program := []byte("four by four....")
	shader := &Shader{Stage: Domain, Entry: "main", Domain: Quads, PerPatch: []Element{{Name: TessFactor.String(), Semantic: TessFactor, Type: Float, Rows: 4, Columns: 1}}}
	got, err := Bitcode(new(Writer).Write(shader, func(out []byte) []byte { return append(out, program...) }))
	if err != nil || !bytes.Equal(got, program) {
		t.Errorf("got %q and %v", got, err)
	}
}
