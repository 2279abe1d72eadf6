package render

import (
	"bufio"
	"io"
	"runtime"
)

// A spooler is a buffered writer whose long passages are spelt on all cores, and written in order.
type spooler struct {
	out     *bufio.Writer
	pending []*passage // the oldest first
}

type passage struct {
	text   []byte
	spelt  chan struct{}
	sequel []byte // what was written after it
}

func newSpooler(w io.Writer) *spooler { return &spooler{out: bufio.NewWriter(w)} }

// spell adds the text that a function appends to a buffer, and does not wait for it.
func (s *spooler) spell(appendText func([]byte) []byte) {
	p := &passage{spelt: make(chan struct{})}
	if len(s.pending) == 2*min(runtime.GOMAXPROCS(0), 8) { // enough to keep up with any reader
		p.text = s.writeOldest()[:0]
	}
	s.pending = append(s.pending, p)
	go func() {
		p.text = appendText(p.text)
		close(p.spelt)
	}()
}

// writeOldest returns the passage's buffer. Any error waits for Flush.
func (s *spooler) writeOldest() []byte {
	p := s.pending[0]
	s.pending = s.pending[1:]
	<-p.spelt
	_, _ = s.out.Write(p.text)
	_, _ = s.out.Write(p.sequel)
	return p.text
}

// Write implements [io.Writer].
func (s *spooler) Write(text []byte) (int, error) {
	if len(s.pending) == 0 {
		return s.out.Write(text)
	}
	last := s.pending[len(s.pending)-1]
	last.sequel = append(last.sequel, text...)
	return len(text), nil
}

// Flush writes all that is left.
func (s *spooler) Flush() error {
	for len(s.pending) > 0 {
		s.writeOldest()
	}
	return s.out.Flush()
}
