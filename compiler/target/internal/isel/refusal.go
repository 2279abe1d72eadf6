package isel

import "github.com/shaderdb/shaderdb/compiler/ir"

// A Refusal keeps the first reason why a shader cannot be selected, so that selection need not stop to look.
type Refusal struct{ Err error }

// Lacks records that the hardware has no such feature.
func (r *Refusal) Lacks(feature string) {
	if r.Err == nil {
		r.Err = &ir.UnsupportedError{Feature: feature}
	}
}
