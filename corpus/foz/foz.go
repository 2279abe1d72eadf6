// Package foz reads the Vulkan pipelines in Fossilize archives.
//
// An archive is a header and then records, each of which has a tag, a hash and a payload that may be
// deflated. A pipeline's payload is JSON that names its shader modules by their hashes. A module's is
// JSON, a zero byte, and its words as varints. Archives are only ever appended to, so one whose
// writer was stopped ends in part of a record, which is passed over.
package foz

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"
)

const (
	magic       = "\x81FOSSILIZEDB"
	headerBytes = 16 // the magic, and a version in the last byte

	oldestVersion, newestVersion = 5, 6

	// A record starts with its tag and its hash in hexadecimal, and then four words.
	tagDigits, hashDigits = 24, 16
	recordHeaderBytes     = tagDigits + hashDigits + 16

	// MaxRecordBytes bounds a payload, before and after it is inflated.
	MaxRecordBytes = 64 << 20
)

type tag uint64

const (
	applicationTag tag = 0
	moduleTag      tag = 4
	graphicsTag    tag = 6
	computeTag     tag = 7
	rayTracingTag  tag = 9
)

// stateTags are those of the objects, other than modules, that pipelines refer to.
var stateTags = map[tag]Kind{1: Sampler, 2: SetLayout, 3: PipelineLayout, 5: RenderPass}

// The ways in which a payload is stored.
const (
	stored   = 1
	deflated = 2
)

// A Hash identifies a pipeline or a module.
type Hash uint64

func (h Hash) String() string { return fmt.Sprintf("%016x", uint64(h)) }

// UnmarshalText reads a hash in hexadecimal.
func (h *Hash) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	*h = Hash(n)
	return err
}

type record struct {
	tag                  tag
	offset               int64 // of the payload
	size, format         uint32
	checksum, wholeBytes uint32
}

// An Index says where an archive's pipelines and modules are.
type Index struct {
	// Pipelines lists their hashes, in the archive's order.
	Pipelines []Hash

	pipelines, modules map[Hash]record
	state              map[Reference]record
	application        record // the first, if there are several
}

// ReadIndex reads the headers of an archive's records.
func ReadIndex(r io.ReaderAt, size int64) (*Index, error) {
	var header [recordHeaderBytes]byte
	if _, err := r.ReadAt(header[:headerBytes], 0); err != nil || string(header[:len(magic)]) != magic {
		return nil, errors.New("not a Fossilize archive")
	}
	if version := header[headerBytes-1]; version < oldestVersion || version > newestVersion {
		return nil, fmt.Errorf("the archive has version %d; only %d and %d can be read", version, oldestVersion, newestVersion)
	}
	x := &Index{pipelines: map[Hash]record{}, modules: map[Hash]record{}, state: map[Reference]record{}}
	for at := int64(headerBytes); at+recordHeaderBytes <= size; {
		if _, err := r.ReadAt(header[:], at); err != nil {
			return nil, err
		}
		if header == [recordHeaderBytes]byte{} {
			break // room that a file system gave a write which never came
		}
		var kind, hash Hash
		if kind.UnmarshalText(header[:tagDigits]) != nil || hash.UnmarshalText(header[tagDigits:][:hashDigits]) != nil {
			return nil, fmt.Errorf("byte %d: the record's header is damaged", at)
		}
		word := func(i int) uint32 { return binary.LittleEndian.Uint32(header[tagDigits+hashDigits+4*i:]) }
		rec := record{tag(kind), at + recordHeaderBytes, word(0), word(1), word(2), word(3)}
		if at = rec.offset + int64(rec.size); at <= size {
			x.add(hash, rec)
		}
	}
	return x, nil
}

func (x *Index) add(hash Hash, rec record) {
	switch rec.tag {
	case moduleTag:
		x.modules[hash] = rec
	case graphicsTag, computeTag, rayTracingTag:
		if _, seen := x.pipelines[hash]; !seen {
			x.Pipelines = append(x.Pipelines, hash)
		}
		x.pipelines[hash] = rec
	case applicationTag:
		x.application = cmp.Or(x.application, rec)
	default:
		if kind, ok := stateTags[rec.tag]; ok {
			x.state[Reference{kind, hash}] = rec
		}
	}
}

func (rec record) read(r io.ReaderAt) ([]byte, error) {
	fail := func(problem string) ([]byte, error) {
		return nil, fmt.Errorf("byte %d: the record %s", rec.offset-recordHeaderBytes, problem)
	}
	if max(rec.size, rec.wholeBytes) > MaxRecordBytes {
		return fail(fmt.Sprintf("is larger than the limit of %d MiB", MaxRecordBytes>>20))
	}
	payload := make([]byte, rec.size)
	if _, err := r.ReadAt(payload, rec.offset); err != nil {
		return nil, err
	}
	switch {
	case rec.checksum != 0 && rec.checksum != crc32.ChecksumIEEE(payload):
		return fail("does not match its checksum")
	case rec.format == stored:
		return payload, nil
	case rec.format != deflated:
		return fail(fmt.Sprint("has the unknown compression ", rec.format))
	}
	whole := make([]byte, rec.wholeBytes)
	inflater, err := zlib.NewReader(bytes.NewReader(payload))
	if err == nil {
		_, err = io.ReadFull(inflater, whole)
	}
	if err != nil {
		return fail("cannot be inflated: " + err.Error())
	}
	return whole, nil
}
