package render

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestSpoolerKeepsOrder(t *testing.T) {
	var got, want strings.Builder
	out := newSpooler(&got)
	for i := range 200 {
		passage := strings.Repeat(fmt.Sprint(i, " "), i*i%5000)
		fmt.Fprintf(out, "<%d>", i)
		out.spell(func(text []byte) []byte { return append(text, passage...) })
		fmt.Fprintf(&want, "<%d>%s", i, passage)
	}
	if err := out.Flush(); err != nil || got.String() != want.String() {
		t.Errorf("got %d bytes and %v, which are not the %d that were written", got.Len(), err, want.Len())
	}
}

func TestSpoolerReportsFailure(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	out := newSpooler(writer)
	out.spell(func(text []byte) []byte { return append(text, "lost"...) })
	if err := out.Flush(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
