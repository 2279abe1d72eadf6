// Package statslog reads the statistics that Mesa's tools print: the logs of shader-db's run, and
// the CSV files of fossilize-replay.
//
// No layout belongs to one driver or release. A message is a few grammars' worth of names and
// numbers, and a CSV names its columns, so a metric that is new needs no new code; only its
// direction comes from a list. Whatever looks like statistics and cannot be read is counted.
//
// Logs have millions of lines in a handful of shapes. So a line is reduced to its numbers and the
// skeleton around them, each skeleton is parsed once, and the numbers are kept as varints until a
// comparison asks for their program.
package statslog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"

	"github.com/shaderdb/shaderdb/harness/result"
	"github.com/shaderdb/shaderdb/internal/plain"
)

// Open reads a run file, a log or a CSV, whichever the file holds.
func Open(path string) (result.Source, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	source, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return source, nil
}

// Read is like [Open], for a stream.
func Read(file io.Reader) (result.Source, error) {
	text, err := result.Unpack(file)
	if err != nil {
		return nil, fmt.Errorf("the file cannot be unpacked: %w", err)
	}
	in := bufio.NewReader(text)
	if start, _ := in.Peek(64); bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) { // reading meets any error again
		return result.Decode(in)
	}
	r := &reader{Log: newLog()}
	if err := r.read(in); err != nil {
		return nil, err
	}
	return r.Log, nil
}

const (
	maxLineBytes = 1 << 20
	maxExamples  = 20
)

// A reader fills a log from lines of either kind.
type reader struct {
	*Log
	Messages
	undresser
	table   *table // the header in force, once the file has turned out to be a CSV
	number  int    // of the line at hand
	unended bool   // whether that line lacks its line end
	anyText bool
}

func (r *reader) read(in io.Reader) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	lines.Split(r.splitLine)
	for lines.Scan() {
		r.number++
		line := r.undress(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		r.anyText = true
		if err := r.readLine(line); errors.Is(err, errTooManyMetrics) {
			return fmt.Errorf("line %d: %w", r.number, err)
		} else if err != nil {
			r.reject(line, err)
		}
	}
	switch err, first := lines.Err(), r.run.Corpus.Import.Examples; {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than the limit of %d MiB", r.number+1, maxLineBytes>>20)
	case err != nil:
		return fmt.Errorf("the file is damaged or cut short after line %d: %w", r.number, err)
	case r.Len() == 0 && len(first) > 0:
		return fmt.Errorf("no statistics can be read; line %d: %s: %s", first[0].Number, first[0].Cause, first[0].Text)
	case r.Len() == 0 && r.anyText && r.table == nil && !r.run.Corpus.Import.Closed:
		return errors.New("not a run file, a log with lines like `PATH - FS shader: 12 inst`, or a CSV with a `Pipeline hash` column")
	}
	r.nameStages()
	r.finish(r.metrics, r.table != nil)
	return nil
}

func (r *reader) readLine(line []byte) error {
	if r.table != nil {
		return r.readRow(line)
	}
	if isStatistics, err := r.readMessage(line); isStatistics {
		return err
	}
	if isHeader(line) && r.Len() == 0 {
		return r.readRow(line)
	}
	if bytes.HasPrefix(line, []byte("Thread ")) && bytes.Contains(line, []byte(" took ")) {
		r.run.Corpus.Import.Closed = true
	} else if isFragment(line) {
		return errors.New("it is not of the form PATH - STATISTICS; it may have been wrapped")
	}
	return nil
}

var (
	// fragment matches what is left of a message that has lost its beginning.
	fragment = regexp.MustCompile(`shader: \d|Shader Stats:|\d spills:fills|\d inst\w*,|\d loops\b|VGPRs: \d|gpr: \d`)
	// fragmentWords has a word from each of its alternatives. They are ten times as fast to look for.
	fragmentWords = bytes.Split([]byte("shader: |Stats:|spills:| inst| loops|VGPRs|gpr: "), []byte("|"))
)

func isFragment(line []byte) bool {
	return slices.ContainsFunc(fragmentWords, func(word []byte) bool { return bytes.Contains(line, word) }) && fragment.Match(line)
}

// readMessage reads a line of the form PATH - MESSAGE.
func (r *reader) readMessage(line []byte) (isStatistics bool, err error) {
	const dash = " - "
	cut := bytes.Index(line, []byte(dash))
	if cut < 0 {
		return false, nil
	}
	// A path may have dashes of its own, but every message has a colon before it has a dash.
	if colon := bytes.IndexByte(line[cut:], ':'); colon > 0 && bytes.IndexByte(line[cut+len(dash)-1:cut+colon], '-') >= 0 {
		cut = bytes.LastIndex(line[:cut+colon], []byte(dash))
	}
	message, known := line[cut+len(dash):], len(r.metrics)
	path := line[:cut]
	if last := line[len(line)-1]; last == ',' || last == ';' || last == '"' { // as a spreadsheet saves it
		path, message = bytes.TrimPrefix(path, []byte(`"`)), bytes.TrimRight(message, `,;"`)
	}
	layout, numbers, err := r.split(message)
	if err == nil && r.unended && r.Len() > 0 && len(r.metrics) > known {
		r.metrics, err = r.metrics[:known], errors.New("the file ends in the middle of it")
	}
	if layout == nil || err != nil {
		return err != nil, err
	}
	r.add(path, layout, numbers, 0)
	r.run.Corpus.Import.Closed = false
	return true, nil
}

func (r *reader) reject(line []byte, cause error) {
	const shown = 240
	i := r.run.Corpus.Import
	if i.Unreadable++; len(i.Examples) < maxExamples {
		i.Examples = append(i.Examples, result.BadLine{Number: r.number, Cause: plain.Line(cause.Error()), Text: plain.Line(string(line[:min(len(line), shown)]))})
	}
}

// splitLine ends a line at LF, CRLF or CR.
func (r *reader) splitLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	const window = 512 // keeps the search for a line end that the file never uses from being quadratic
	for from := 0; from < len(data); from += window {
		part := data[from:min(from+window, len(data))]
		end := bytes.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			end = cr
		}
		if end < 0 {
			continue
		}
		end += from
		switch {
		case data[end] == '\n':
		case end+1 == len(data) && !atEOF:
			return 0, nil, nil
		case end+1 < len(data) && data[end+1] == '\n':
			return end + 2, data[:end], nil
		}
		return end + 1, data[:end], nil
	}
	if r.unended = atEOF && len(data) > 0; r.unended {
		return len(data), data, nil
	}
	return 0, nil, nil
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// Align names the programs of imported files so that they pair up with the other side's. A file's
// names start from the folder that holds all of them, which is too deep if it lacks applications.
func Align(before, after result.Source) {
	for _, sides := range [][2]result.Source{{after, before}, {before, after}} {
		if log, ok := sides[0].(*Log); ok {
			log.alignWith(sides[1])
		}
	}
}
