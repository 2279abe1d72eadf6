// Package gpu is everything of a GPU that is not its shader core: memory, texture units and
// the fixed stages of the pipeline. The interpreter and every simulator share it, so when two
// of them disagree, the difference lies in the shader code.
//
// A shader core is an [Executor]. A [Pipeline] fetches vertices, assembles primitives,
// tessellates, clips, rasterizes and blends, and hands the executor a batch of work whenever
// a shader has to run. Stages pass data in [Slots], indexed by [ir.Slot]. While it runs a
// batch, the executor reaches buffers, textures and images through [Resources], one
// invocation at a time.
//
// All access is robust: a read outside a resource, or of one that is not bound, gives zero,
// and a write there is dropped.
package gpu
