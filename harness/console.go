package harness

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/shaderdb/shaderdb/internal/plain"
)

// A Console shows progress. The zero value shows nothing.
type Console struct {
	Out io.Writer // must be safe for concurrent use
}

// Printf prints a line, or several, with any other control character spelt out.
func (c Console) Printf(format string, args ...any) {
	if c.Out != nil {
		fmt.Fprintln(c.Out, plain.Lines(fmt.Sprintf(format, args...)))
	}
}

// Bar draws a progress bar if the console is a terminal; a total of -1 is unknown. It returns a function that
// advances the bar by one, and one that removes it.
func (c Console) Bar(what string, total int) (step, remove func()) {
	f, ok := c.Out.(*os.File)
	if !ok || total == 0 || !term.IsTerminal(int(f.Fd())) {
		return func() {}, func() {}
	}
	bar := progressbar.NewOptions(total,
		progressbar.OptionSetWriter(f), progressbar.OptionSetDescription(what), progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(), progressbar.OptionSetWidth(30))
	// A bar that cannot be drawn is no reason to stop.
	return func() { _ = bar.Add(1) }, func() { _ = bar.Clear() }
}
