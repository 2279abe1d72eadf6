// Package lower holds the passes that make a shader legal for a target.
//
// They take away what front ends find convenient and hardware lacks: copies of aggregates,
// indices into registers, pointers, vectors, and the ops in the target's [ir.Capabilities].
// None can be switched off. They have the shape of the passes in package opt.
package lower
