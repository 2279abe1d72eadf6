// Package ir is the SSA form that every front end builds and every target consumes.
//
// A [Program] is a set of linked [Shader]s, one a stage, and the table of resources they
// share. A shader is its variables and its functions. A [Func] is one flat, pointer-free
// slice of instructions in program order, and a [Value] is an index into it.
//
// # Control flow
//
// Control flow is a tree of ifs and loops, delimited by marker instructions. Each arm and
// each loop body ends in one exit, whose operands are how values leave a region, so the
// form is loop-closed by construction:
//
//	if c                    loop init...
//	    ...                 param 0, param 1, ...
//	    yield a...              ...
//	else                        if c { break out... }
//	    ...                     ...
//	    yield b...              continue next...
//	end_if                  end_loop
//	result 0, result 1      result 0, result 1
//
// A value is visible from its definition to the end of the arm or body that holds it.
// Constants, undefs and vars float: they are visible everywhere, wherever they happen to be stored.
// An arm may end in a break, continue or return instead of a yield. When the first arm
// does, the second is empty, and its code follows the if. A function ends in a return.
//
// # Building and rewriting
//
// Instructions are made only by a [Builder], which folds, simplifies and numbers values
// as it goes. Values are never replaced in place and there are no use lists: a pass is a
// [Rewriter] copying the live instructions of a function through the builder, and
// stepping in for the ops that it cares about.
//
// # Memory
//
// Front ends reach memory through typed pointers: a var, then members and indices, then a
// load or a store of a scalar or vector. Every [DataType] has a layout, so a pointer comes
// down to a resource index, a byte offset and a slot offset, each a sum over its chain.
// Lowering replaces the pointers with those sums (load_mem, load_input, ...). A sampler or
// an image is an i32, its index in [Program.Resources]; loading an opaque variable gives it.
package ir
