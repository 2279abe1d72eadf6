package clc

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/compiler/front"
	"github.com/shaderdb/shaderdb/compiler/ir"
)

// Libclc is the installed libclc, which has OpenCL's maths functions. It is read when a kernel first
// needs one, from the file that SHADERDB_LIBCLC names or from where distributions put it.
var Libclc ir.Library = libclc{}

// ErrNoLibclc says that a kernel needs libclc, and this machine lacks it.
var ErrNoLibclc = errors.New("install Debian's libclc-15, or set SHADERDB_LIBCLC to its spirv64-mesa3d-.spv")

type libclc struct{}

var openLibclc = sync.OnceValues(func() (*compiler.Library, error) {
	for _, dir := range []string{"/usr/lib", "/usr/share", "/usr/lib64", "/usr/local/share"} {
		path := cmp.Or(os.Getenv("SHADERDB_LIBCLC"), dir+"/clc/spirv64-mesa3d-.spv")
		if module, err := os.ReadFile(path); err == nil {
			return compiler.NewLibrary(compiler.Source{Name: path, Language: front.SPIRV, Text: string(module)})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return nil, ErrNoLibclc
})

func (libclc) Function(name string) (*ir.Shader, ir.FuncID, error) {
	if !strings.HasPrefix(name, "_Z") { // OpenCL's functions are all overloaded, and so mangled
		return nil, 0, nil
	}
	library, err := openLibclc()
	if err != nil {
		return nil, 0, fmt.Errorf("%s is a function of libclc: %w", name, err)
	}
	return library.Function(name)
}
