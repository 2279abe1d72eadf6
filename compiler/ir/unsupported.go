package ir

// An UnsupportedError says that a valid program needs a feature that a target or a
// front end lacks. It is neither a failure nor a pass.
type UnsupportedError struct {
	Feature string
}

func (e *UnsupportedError) Error() string { return "unsupported: " + e.Feature }
