package ir

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
)

// A serialized program is its text form in a gzip stream, whose comment gives the version. Text
// names ops and fields, so their numbers may change without making stored programs unreadable.
const (
	serializedComment = "shaderdb IR %d"
	serializedVersion = 1
)

// MarshalBinary returns the program in a compact form that later versions can read.
func (p *Program) MarshalBinary() ([]byte, error) {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Comment = fmt.Sprintf(serializedComment, serializedVersion)
	if _, err := io.WriteString(w, p.String()); err != nil {
		return nil, err
	}
	err := w.Close()
	return out.Bytes(), err
}

// UnmarshalBinary replaces the program with one that [Program.MarshalBinary] wrote.
func (p *Program) UnmarshalBinary(data []byte) error {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return fmt.Errorf("not serialized IR: %w", err)
	}
	var version int
	if _, err := fmt.Sscanf(r.Comment, serializedComment, &version); err != nil {
		return fmt.Errorf("not serialized IR: no version: %w", err)
	}
	if version > serializedVersion {
		return fmt.Errorf("the IR has version %d, which needs a newer shaderdb", version)
	}
	text, err := io.ReadAll(io.LimitReader(r, MaxText+1))
	if err != nil {
		return fmt.Errorf("the serialized IR is damaged: %w", err)
	}
	parsed, err := Parse(string(text))
	if err == nil {
		p.CopyFrom(parsed)
	}
	return err
}
