package ir

// Admits reports whether a per-lane op may have a result and arguments of the given types.
func (op Op) Admits(result Type, args ...Type) bool {
	operandType := args[0]
	if op == OpSelect {
		operandType = args[1]
	}
	for i, o := range op.Info().Args {
		if !o.admits(args[i], operandType) {
			return false
		}
	}
	if op.Info().Result == Chosen {
		return converts(op, operandType, result)
	}
	return result == resultType(op, operandType)
}

// AppliedRules runs build, and returns the index of the last rule that it applied, or -1, and how many it did.
func (b *Builder) AppliedRules(build func()) (last, count int) {
	b.lastRule, b.rulesApplied = -1, 0
	build()
	return b.lastRule, b.rulesApplied
}
