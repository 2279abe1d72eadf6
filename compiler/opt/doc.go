// Package opt holds the passes that improve a shader.
//
// Each pass is a type whose zero value is ready, and which keeps its tables from one shader to
// the next. Its Run method looks first for work to do, mostly by testing the function's set of
// ops, and then copies the function once through an [ir.Rewriter]. The builder folds and numbers
// whatever the pass emits and the next copy drops what died, so no clean-up follows.
//
// Every pass but [Inliner] expects a shader of one function, with a single return at its end.
// docs/passes.md gives their order.
package opt
