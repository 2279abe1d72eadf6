package result

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize bounds a file once it is unpacked. A million results take about 200 MB.
const maxFileSize = 4 << 30

var errTooLarge = errors.New("it is larger than the limit of 4 GiB")

// Unpack returns the text of a file of results, which may be compressed with gzip, Zstandard, xz
// or bzip2, and may have a byte order mark.
func Unpack(file io.Reader) (_ io.Reader, err error) {
	in := bufio.NewReaderSize(file, 128<<10)
	magic, _ := in.Peek(6) // reading meets any error again
	text := io.Reader(in)
	switch has := func(prefix string) bool { return bytes.HasPrefix(magic, []byte(prefix)) }; {
	case has("\x1f\x8b"):
		text, err = gzip.NewReader(in)
	case has("\x28\xb5\x2f\xfd"):
		text, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1)) // with no goroutines to close
	case has("\xfd7zXZ"):
		text, err = xz.NewReader(in)
	case has("BZh"):
		text = bzip2.NewReader(in)
	case has("PK\x03\x04"):
		err = errors.New("it is a zip archive or a workbook; extract the file, or save it as CSV")
	}
	if err != nil {
		return nil, err
	}
	return &bounded{transform.NewReader(text, unicode.BOMOverride(transform.Nop)), maxFileSize}, nil
}

// A bounded reader fails where [io.LimitedReader] would pretend that the file had ended.
type bounded struct {
	io.Reader
	left int64
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.left -= int64(n); b.left < 0 {
		return 0, errTooLarge
	}
	return n, err
}
