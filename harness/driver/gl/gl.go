// Package gl compiles programs with the machine's OpenGL driver, through EGL and without cgo.
//
// Mesa's drivers compile a program to machine code when it is linked, and describe each shader to
// a debug context. No surface is needed and nothing is drawn. A driver is foreign code that may
// crash or hang, so use it from a worker process.
package gl

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/shaderdb/shaderdb/compiler/ir"
	"github.com/shaderdb/shaderdb/harness/driver/internal/native"
)

// A Profile is a kind of context.
type Profile int

// The profiles.
const (
	Compatibility Profile = iota
	Core
	ES

	numProfiles
)

const (
	eglSurfaceless  = 0x31dd
	eglOpenGL       = 0x30a2
	eglOpenGLES     = 0x30a0
	eglDebug        = 0x31b0
	eglMajorVersion = 0x3098
	eglMinorVersion = 0x30fb
	eglProfileMask  = 0x30fd
	eglNone         = 0x3038

	glRenderer         = 0x1f01
	glVersion          = 0x1f02
	glExtensions       = 0x1f03
	glNumExtensions    = 0x821d
	glDontCare         = 0x1100
	glDebugOutput      = 0x92e0
	glDebugSynchronous = 0x8242
	glSourceCompiler   = 0x8248
	glTypeOther        = 0x8251
	glNotification     = 0x826b
)

var profiles = [numProfiles]struct {
	name       string
	api        uintptr
	attributes []int32
}{
	Compatibility: {"OpenGL's compatibility profile", eglOpenGL, []int32{eglDebug, 1, eglNone}},
	Core:          {"OpenGL's core profile", eglOpenGL, []int32{eglDebug, 1, eglMajorVersion, 3, eglMinorVersion, 2, eglProfileMask, 1, eglNone}},
	ES:            {"OpenGL ES", eglOpenGLES, []int32{eglDebug, 1, eglMajorVersion, 2, eglNone}},
}

// A Driver is an open display. It serves only the goroutine that opened it.
type Driver struct {
	// Renderer names the GPU, and Version the driver's release.
	Renderer, Version string

	getProcAddress, display, callback uintptr
	functions                         map[string]uintptr
	contexts                          [numProfiles]*context
	current                           *context

	mu       sync.Mutex // a driver may speak from its own threads
	messages []string
}

type context struct {
	handle     uintptr // zero if the driver lacks the profile
	extensions map[string]bool
}

// Open loads the driver that the environment selects, and ties the calling goroutine to its thread.
func Open() (*Driver, error) {
	lookUp, err := native.Open("libEGL.so.1")
	if err != nil {
		return nil, fmt.Errorf("no EGL library: %w", err)
	}
	runtime.LockOSThread()
	d := &Driver{getProcAddress: lookUp("eglGetProcAddress"), functions: map[string]uintptr{}}
	d.callback = native.Callback(d.receive)
	d.display = d.call("eglGetPlatformDisplayEXT", eglSurfaceless, 0, 0)
	if d.display == 0 || !d.succeeds("eglInitialize", d.display, 0, 0) {
		return nil, errors.New("no OpenGL driver answers; EGL_LOG_LEVEL=debug makes Mesa say why")
	}
	if d.Use(ES) != nil && d.Use(Compatibility) != nil {
		return nil, errors.New("the OpenGL driver gives no context")
	}
	d.Renderer, d.Version = native.GoString(d.call("glGetString", glRenderer)), native.GoString(d.call("glGetString", glVersion))
	if mesa := strings.Index(d.Version, "Mesa "); mesa >= 0 {
		d.Version = d.Version[mesa:] // without the version of one profile
	}
	return d, nil
}

//go:uintptrescapes
func (d *Driver) call(function string, args ...uintptr) uintptr {
	address := d.functions[function]
	if address == 0 {
		name := native.CString(function)
		address = d.invoke(d.getProcAddress, uintptr(unsafe.Pointer(name)))
		if d.functions[function] = address; address == 0 {
			return 0 // which is every function's way to fail
		}
	}
	return native.Call(address, args)
}

//go:uintptrescapes
func (d *Driver) invoke(address uintptr, args ...uintptr) uintptr { return native.Call(address, args) }

//go:uintptrescapes
func (d *Driver) succeeds(function string, args ...uintptr) bool {
	return uint32(d.call(function, args...)) != 0
}

// receive takes the source, type, id, severity, length and text of a debug message.
func (d *Driver) receive(args [7]uintptr) {
	if uint32(args[0]) == glSourceCompiler && uint32(args[1]) == glTypeOther && uint32(args[3]) == glNotification {
		line, _, _ := strings.Cut(native.GoString(args[5]), "\n")
		d.mu.Lock()
		defer d.mu.Unlock()
		d.messages = append(d.messages, line)
	}
}

func (d *Driver) takeMessages() (messages []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	messages, d.messages = d.messages, nil
	return messages
}

// Use makes a profile's context the current one. The error is an [*ir.UnsupportedError].
func (d *Driver) Use(p Profile) error {
	c, kind := d.contexts[p], profiles[p]
	if c != nil && c == d.current {
		return nil
	}
	d.call("eglBindAPI", kind.api)
	if c == nil {
		c = &context{handle: d.call("eglCreateContext", d.display, 0, 0, uintptr(unsafe.Pointer(&kind.attributes[0])))}
		d.contexts[p] = c
	}
	if c.handle == 0 || !d.succeeds("eglMakeCurrent", d.display, 0, 0, c.handle) {
		return &ir.UnsupportedError{Feature: kind.name}
	}
	if d.current = c; c.extensions == nil {
		d.call("glEnable", glDebugOutput)
		d.call("glEnable", glDebugSynchronous) // so that linking waits for the driver's threads
		d.call("glDebugMessageControl", glDontCare, glDontCare, glDontCare, 0, 0, 0)
		d.call("glDebugMessageControl", glSourceCompiler, glTypeOther, glNotification, 0, 0, 1)
		d.call("glDebugMessageCallback", d.callback, 0)
		c.extensions = d.listExtensions(p)
		d.warmUp(p)
	}
	return nil
}

func (d *Driver) listExtensions(p Profile) map[string]bool {
	extensions := map[string]bool{}
	if p != Core {
		for name := range strings.FieldsSeq(native.GoString(d.call("glGetString", glExtensions))) {
			extensions[name] = true
		}
		return extensions
	}
	var n int32
	d.call("glGetIntegerv", glNumExtensions, uintptr(unsafe.Pointer(&n)))
	for i := range n {
		extensions[native.GoString(d.call("glGetStringi", glExtensions, uintptr(i)))] = true
	}
	return extensions
}
