package corpus

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/corpus/foz"
)

// threeEntries is the start of a module with a vertex entry point and two for fragments. One word
// holds a carriage return, which must survive.
var threeEntries = []uint32{0x07230203, 0x10000, 0x0a0d, 9, 0, 4<<16 | 15, 0, 1, 'v', 4<<16 | 15, 4, 2, 'f', 4<<16 | 15, 4, 3, 'g'}

func moduleBytes() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, threeEntries)
	return data
}

func writeTemporary(t *testing.T, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEntriesOfAModule(t *testing.T) {
	s, err := Load(writeTemporary(t, "a.SPV", moduleBytes()))
	if err != nil {
		t.Fatal(err)
	}
	entries, err := s.Entries()
	var got []string
	for _, e := range entries {
		source := e.Sources[0]
		got = append(got, fmt.Sprintf("%q %v %s %t", e.Name, source.Stage, source.Entry, source.Text == string(moduleBytes())))
	}
	if want := []string{`"" vertex v true`, `"" fragment f true`, `"g" fragment g true`}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func archiveRecord(tag, hash int, payload string, deflate bool) []byte {
	stored, format := []byte(payload), uint32(1)
	if deflate {
		var buffer bytes.Buffer
		w := zlib.NewWriter(&buffer)
		_, _ = w.Write(stored)
		_ = w.Close()
		stored, format = buffer.Bytes(), 2
	}
	header, _ := binary.Append(fmt.Appendf(nil, "%024x%016x", tag, hash), binary.LittleEndian,
		[]uint32{uint32(len(stored)), format, crc32.ChecksumIEEE(stored), uint32(len(payload))})
	return append(header, stored...)
}

func sampleArchive() []byte {
	var varints []byte
	for _, w := range threeEntries {
		varints = binary.AppendUvarint(varints, uint64(w))
	}
	return bytes.Join([][]byte{
		[]byte("\x81FOSSILIZEDB\x00\x00\x00\x06"),
		archiveRecord(6, 1, `{"graphicsPipelines":{"0000000000000001":{"flags":2048,"stages":[{"name":"v","module":"000000000000000a","stage":1}]}}}`, false),
		archiveRecord(4, 10, fmt.Sprintf(`{"shaderModules":{"000000000000000a":{"varintOffset":0,"varintSize":%d}}}`+"\x00%s", len(varints), varints), true),
		archiveRecord(6, 2, `{"graphicsPipelines":{"0000000000000002":{"pNext":[{"libraries":["0000000000000001"]}],"stages":[{"name":"g",
			"module":"000000000000000a","stage":16,"pNext":[{"sType":1000225001,"requiredSubgroupSize":16}],
			"specializationInfo":{"data":"AQIDBA==","mapEntries":[{"offset":2,"size":2,"constantID":5}]}}]}}}`, true),
		archiveRecord(9, 3, `{}`, false),
		archiveRecord(7, 4, `{"computePipelines":{"0000000000000004":{"stage":{"name":"main","module":"000000000000000b","stage":32}}}}`, true),
	}, nil)
}

func loadProgram(path string) (*compiler.Program, error) {
	s, err := Load(path)
	if err != nil {
		return nil, err
	}
	return s.Program()
}

func TestPipelinesOfAnArchive(t *testing.T) {
	files, err := Find(writeTemporary(t, "a #1.foz", sampleArchive()))
	if err != nil || len(files) != 4 || !strings.HasSuffix(files[1].Name, "/a #1.foz#0000000000000002") {
		t.Fatal(files, err)
	}
	if library, err := loadProgram(files[0].Path); err != nil || !library.Separable {
		t.Errorf("the library is %+v, %v", library, err)
	}
	linked, err := loadProgram(files[1].Path)
	if err != nil || len(linked.Sources) != 2 || linked.Separable {
		t.Fatal(linked, err)
	}
	if s := linked.Sources[0]; s.Stage != ir.Fragment || s.Entry != "g" || s.SubgroupSize != 16 || s.Text != string(moduleBytes()) ||
		!reflect.DeepEqual(s.Specializations, []compiler.Specialization{{ID: 5, Bits: 0x0403}}) {
		t.Errorf("the fragment stage is %+v", s)
	}
	if _, err := loadProgram(files[2].Path); !errors.As(err, new(*compiler.UnsupportedError)) {
		t.Errorf("ray tracing gives %v", err)
	}
	if _, err := loadProgram(files[3].Path); err == nil || !strings.Contains(err.Error(), "no shader module 000000000000000b") {
		t.Errorf("a missing module gives %v", err)
	}
}

func TestArchivesThatAreCutShortOrDamaged(t *testing.T) {
	whole := sampleArchive()
	for cut := 1; cut < 120; cut += 7 {
		if files, err := Find(writeTemporary(t, "a.foz", whole[:len(whole)-cut])); err != nil || len(files) != 3 {
			t.Fatalf("without its last %d bytes, the archive has %v, %v", cut, files, err)
		}
	}
	damaged := bytes.Replace(whole, []byte(`"flags":2048`), []byte(`"flags":2049`), 1)
	if _, err := loadProgram(writeTemporary(t, "a.foz", damaged) + "#1"); err == nil || !strings.Contains(err.Error(), "byte 16: the record does not match its checksum") {
		t.Errorf("a damaged record gives %v", err)
	}
	files, err := Find(writeTemporary(t, "a.foz", []byte("something else entirely")))
	if err != nil || len(files) != 1 {
		t.Fatal(files, err)
	}
	if _, err := Load(files[0].Path); err == nil || !strings.Contains(err.Error(), "not a Fossilize archive") {
		t.Errorf("another kind of file gives %v", err)
	}
}

func TestCaptureOfAPipeline(t *testing.T) {
	archive := bytes.Join([][]byte{
		sampleArchive(),
		archiveRecord(0, 7, `{"applicationInfo":{"engineName":"E"},"physicalDeviceFeatures":{"robustBufferAccess":1,"pNext":[{"nullDescriptor":1}]}}`, false),
		archiveRecord(5, 8, `{"version":6,"renderPasses2":{"0000000000000008":{"flags":1}}}`, true),
	}, nil)
	s, err := Load(writeTemporary(t, "a.foz", archive) + "#0000000000000002")
	if err != nil {
		t.Fatal(err)
	}
	c, err := s.Capture()
	if want := (foz.Application{Engine: "E", Robustness: foz.Robustness{RobustBufferAccess: 1, NullDescriptor: 1}}); err != nil || c.Application != want {
		t.Fatalf("got %+v, %v", c, err)
	}
	if kind, object, err := c.Object(foz.Reference{Kind: foz.RenderPass, Hash: 8}); kind != foz.RenderPass2 || string(object) != `{"flags":1}` {
		t.Errorf("got %s, %s, %v", kind, object, err)
	}
	if _, _, err := c.Object(foz.Reference{Kind: foz.Sampler, Hash: 8}); err == nil {
		t.Error("a sampler that is missing was found")
	}
}
