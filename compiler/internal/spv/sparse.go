package spv

// The lookups that have a form which also says whether texels are resident are in the same order in both forms.
const toSparse = OpImageSparseSampleImplicitLod - OpImageSampleImplicitLod

// Sparse returns that form of a lookup.
func (op Op) Sparse() Op {
	if op == OpImageRead {
		return OpImageSparseRead
	}
	return op + toSparse
}

// Dense undoes Sparse.
func (op Op) Dense() Op {
	if op == OpImageSparseRead {
		return OpImageRead
	}
	return op - toSparse
}
