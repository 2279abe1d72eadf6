// Package peertest helps the tests that check a target against Mesa's compiler.
package peertest

import (
	"bufio"
	"compress/gzip"
	"iter"
	"os"
	"strings"
	"testing"
)

// maxWrong is the rows after which a failing test has said enough.
const maxWrong = 20

// Vectors yields the hex and the text of each instruction that Mesa emitted for a GPU, to a test in a
// target's isa package. It stops some rows after the test has failed.
func Vectors(t testing.TB, gpu string) iter.Seq2[string, string] {
	t.Helper()
	file, err := os.Open("../../../../../shared/isa/" + gpu + ".tsv.gz")
	if err != nil {
		t.Skipf("needs the encoding vectors in ../shared: %v", err)
	}
	t.Cleanup(func() { _ = file.Close() })
	rows, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	return func(yield func(hex, text string) bool) {
		count, late := 0, 0
		for lines := bufio.NewScanner(rows); late < maxWrong && lines.Scan(); count++ {
			if hex, text, _ := strings.Cut(lines.Text(), "\t"); !yield(hex, text) {
				return
			}
			if t.Failed() {
				late++
			}
		}
		if count == 0 {
			t.Error("no vectors")
		}
	}
}
