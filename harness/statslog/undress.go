package statslog

import (
	"bytes"
	"regexp"
)

var (
	colour = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")
	// timestamp matches what CI services, ts and the kernel put before a line. GitLab adds the number of the stream.
	timestamp = regexp.MustCompile(`^(?:\[ *\d+\.\d+\]|` +
		`\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[-+]\d\d:?\d\d| UTC)?\]?:?)(?: \d\d[OE][ +]|[ \t]|$)`)
	byteOrderMark = []byte("\uFEFF")
)

// An undresser removes what a terminal or a CI service adds to lines.
type undresser struct {
	// A file's timestamps differ only in their digits, so the last match is kept, with those all zero.
	pattern, matched []byte
	length           int
}

func (u *undresser) undress(line []byte) []byte {
	if bytes.IndexByte(line, 0x1b) >= 0 {
		line = colour.ReplaceAll(line, nil)
	}
	if bytes.IndexByte(line, 0xa0) >= 0 { // as when copied from a web page
		line = bytes.ReplaceAll(line, []byte("\u00a0"), []byte(" "))
	}
	line = bytes.TrimPrefix(line, byteOrderMark) // of a file that was appended
	if len(line) == 0 {
		return nil
	}
	colon := bytes.IndexByte(line, ':')
	if line[0] == '[' || colon >= 2 && colon+3 < len(line) && isDigit(line[colon-1]) && line[colon+3] == ':' {
		line = u.unstamp(line)
	}
	return bytes.TrimSpace(line)
}

func (u *undresser) unstamp(line []byte) []byte {
	// GitHub's client puts the names of the job and the step first.
	_, step, _ := bytes.Cut(line, []byte("\t"))
	if _, rest, found := bytes.Cut(step, []byte("\t")); found {
		rest = bytes.TrimPrefix(rest, byteOrderMark)
		if n := u.stampLength(rest); n > 0 {
			return rest[n:]
		}
	}
	return line[u.stampLength(line):]
}

func (u *undresser) stampLength(line []byte) int {
	pattern := u.pattern[:0]
	for i, c := range line {
		if isDigit(c) {
			c = '0'
		} else if i >= len("[Jan") && 'a' <= c && c <= 'z' { // which no timestamp has after its month
			pattern = append(pattern, 'a')
			break
		}
		pattern = append(pattern, c)
	}
	if u.pattern = pattern; !bytes.Equal(pattern, u.matched) {
		u.matched, u.length = append(u.matched[:0], pattern...), len(timestamp.Find(pattern))
	}
	return u.length
}
