package isa

import (
	"bufio"
	"compress/gzip"
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestMesaVectorsRoundTrip(t *testing.T) {
	file, err := os.Open("../../../../../shared/isa/a630.tsv.gz")
	if err != nil {
		t.Skipf("needs the encoding vectors in ../shared: %v", err)
	}
	defer func() { _ = file.Close() }()
	rows, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	count, wrong := 0, 0
	for lines := bufio.NewScanner(rows); lines.Scan() && wrong < 20; count++ {
		digits, text, _ := strings.Cut(lines.Text(), "\t")
		word, err := strconv.ParseUint(digits, 16, 64)
		if err != nil {
			t.Fatal(err)
		}
		if in, err := Decode(word); err != nil || in.String() != text || Encode(in) != word {
			t.Errorf("%s %s: got %016x %s, %v", digits, text, Encode(in), in, err)
			wrong++
		}
	}
	if count == 0 {
		t.Fatal("no vectors")
	}
}
