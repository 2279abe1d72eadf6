package result

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/klauspost/compress/zstd"

	"github.com/shaderdb/shaderdb/internal/whole"
)

// FileVersion is the version of the run file format. New fields do not change it; new meanings do.
const FileVersion = 1

const fileFormat = "shaderdb-run"

type file struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	*Run
}

// WriteJSON writes r in the format of a run file, uncompressed.
func (r *Run) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(file{fileFormat, FileVersion, r})
}

// WriteFile saves r as JSON, compressed with Zstandard unless path ends in ".json".
// The file appears whole or not at all.
func (r *Run) WriteFile(path string) error {
	if strings.EqualFold(filepath.Ext(path), ".json") {
		return whole.Write(path, r.WriteJSON)
	}
	data, err := r.Pack()
	if err != nil {
		return err
	}
	return whole.WriteFile(path, data)
}

// Pack returns the content of a run file.
func (r *Run) Pack() ([]byte, error) {
	var text bytes.Buffer
	err := r.WriteJSON(&text)
	return zstd.EncodeTo(nil, text.Bytes()), err
}

// FromPacked reverses [Run.Pack].
func FromPacked(data []byte) (*Run, error) {
	text, err := zstd.DecodeTo(nil, data)
	if err != nil {
		return nil, err
	}
	return Decode(bytes.NewReader(text))
}

// ReadFile reads a run file.
func ReadFile(path string) (*Run, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var r *Run
	text, err := Unpack(f)
	if err == nil {
		r, err = Decode(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// Decode reads the text of a run file.
func Decode(text io.Reader) (*Run, error) {
	data, err := io.ReadAll(text)
	if err != nil {
		return nil, fmt.Errorf("the run file is damaged or cut short: %w", err)
	}
	f := file{Run: new(Run)}
	// This decoder is several times as fast as the standard one, and is told to be as lenient.
	err = jsonv2.Unmarshal(data, &f, jsonv1.FormatDurationAsNano(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	switch {
	case f.Format == fileFormat && f.Version > FileVersion:
		return nil, fmt.Errorf("a newer shaderdb wrote this run file (version %d; this one reads up to %d)", f.Version, FileVersion)
	case err != nil && bytes.Contains(data[:min(len(data), 256)], []byte(fileFormat)):
		return nil, fmt.Errorf("the run file is damaged or cut short: %w", err)
	case err != nil || f.Format != fileFormat || f.Version < 1:
		return nil, errors.New("not a run file (`shaderdb run -o FILE` writes one)")
	}
	return f.Run, f.check()
}

// check establishes what the rest of the program assumes of a run, since scripts may write one too.
func (r *Run) check() error {
	slices.SortFunc(r.Programs, func(a, b Program) int { return cmp.Compare(a.Name, b.Name) })
	for i := 1; i < len(r.Programs); i++ {
		if name := r.Programs[i].Name; name == r.Programs[i-1].Name {
			return fmt.Errorf("the program %q appears twice", name)
		}
	}
	for i, t := range r.Targets {
		if r.Target(t.Name) != &r.Targets[i] {
			return fmt.Errorf("the target %q appears twice", t.Name)
		}
		for _, m := range t.Metrics {
			if !slices.Contains([]Direction{Lower, Higher, Neutral}, m.Better) {
				return fmt.Errorf("the metric %q is better %q, which is not lower, higher or neutral", m.Name, m.Better)
			}
		}
	}
	for p, o := range r.Outcomes() {
		switch t := r.Target(o.Target); {
		case t == nil:
			return fmt.Errorf("%s has an outcome for %q, which is not among the run's targets", p.Name, o.Target)
		case p.Outcome(o.Target) != o:
			return fmt.Errorf("%s has two outcomes for %q", p.Name, o.Target)
		case !slices.Contains(statuses, o.Status):
			return fmt.Errorf("%s has the status %q, which is none of %v", p.Name, o.Status, statuses)
		case slices.ContainsFunc(o.Shaders, func(s Shader) bool { return len(s.Values) > len(t.Metrics) }):
			return fmt.Errorf("%s has more values than %q has metrics", p.Name, o.Target)
		}
	}
	return nil
}
