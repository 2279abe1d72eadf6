package compiler

import (
	"fmt"
	"path"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/shaderdb/shaderdb/compiler/target"
)

// An InternalError is a panic of the compiler's, which is a fault in it and never the caller's to handle.
type InternalError struct {
	Message string
	Site    string // the function, file and line that panicked
	Stack   string // as a crash would print it
}

func (e *InternalError) Error() string { return fmt.Sprintf("panic: %s (in %s)", e.Message, e.Site) }

// Panicked describes what a deferred function has just recovered.
func Panicked(recovered any) *InternalError {
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	e, unwinding := &InternalError{Message: fmt.Sprint(recovered), Stack: string(debug.Stack())}, true
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		// Deferred functions may have passed the panic on, so the site is below the last call of it.
		if strings.HasPrefix(frame.Function, "runtime.") || strings.HasPrefix(frame.Function, "internal/") {
			unwinding = unwinding || frame.Function == "runtime.gopanic"
		} else if unwinding {
			e.Site, unwinding = fmt.Sprintf("%s, %s:%d", path.Base(frame.Function), path.Base(frame.File), frame.Line), false
		}
	}
	return e
}

// contain is deferred to turn a panic into an error. The compiler forgets its memory, whose state is then unknown.
func (c *Compiler) contain(err *error) {
	if recovered := recover(); recovered != nil {
		*err = Panicked(recovered)
		c.frontEnds, c.middle, c.backends = frontEnds{}, middleEnd{}, [len(targets)]target.Backend{}
	}
}
