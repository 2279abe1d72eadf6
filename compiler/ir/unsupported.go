package ir

import "fmt"

// An UnsupportedError says that a valid program needs a feature that a target or a
// front end lacks. It is neither a failure nor a pass.
type UnsupportedError struct {
	Feature string
}

func (e *UnsupportedError) Error() string { return "unsupported: " + e.Feature }

// Unsupportedf returns an [*UnsupportedError] for the feature that it describes.
func Unsupportedf(format string, args ...any) error {
	return &UnsupportedError{Feature: fmt.Sprintf(format, args...)}
}

// RecoverUnsupported is deferred to turn a panic with an [*UnsupportedError] into that error.
func RecoverUnsupported(err *error) {
	fault := recover()
	if refusal, ok := fault.(*UnsupportedError); ok {
		*err = refusal
	} else if fault != nil {
		panic(fault)
	}
}
