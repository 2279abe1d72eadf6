package whole

import (
	"errors"
	"io"
	"os"
	"testing"
)

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(WriteFile("new/file", []byte("first")), os.Symlink("new/file", "link"), WriteFile("link", []byte("second"))); err != nil {
		t.Fatal(err)
	}
	err := Write("link", func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrShortWrite
	})
	text, _ := os.ReadFile("new/file")
	entries, _ := os.ReadDir("new")
	if !errors.Is(err, io.ErrShortWrite) || string(text) != "second" || len(entries) != 1 {
		t.Errorf("got %v, %q and %v", err, text, entries)
	}
}
