package harness

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/shaderdb/shaderdb/harness/result"
)

func TestTheNameOfAnEntryPointIsNoPath(t *testing.T) {
	dir := t.TempDir()
	p := &result.Program{Path: "../../a.spv", Outcomes: []result.Outcome{
		{Target: "xe", Shaders: []result.Shader{{Key: result.Key{Entry: `/../../../b\c`, Stage: "CS"}}}},
	}}
	must(0, emit(filepath.Join(dir, "out"), p, [][]byte{{1}}))
	if _, err := os.Stat(filepath.Join(dir, "out/xe/a.spv.%2F..%2F..%2F..%2Fb%5Cc.CS.bin")); err != nil {
		t.Error(err)
	}
}
