package ir

// Capabilities tell the shared passes what a target can do. Passes ask these, never a target's name.
type Capabilities struct {
	// Scalar targets get every per-lane op one lane at a time.
	Scalar bool
	// Lacks holds the ops that lowering must express through others.
	Lacks OpSet
	// HasInt64 and HasFloat64 say whether 64-bit arithmetic may reach the target.
	HasInt64, HasFloat64 bool
	// MaxAccessBytes is the most that one load or store of memory can move for an invocation.
	MaxAccessBytes int
}
