package verify

import (
	"context"

	"github.com/shaderdb/shaderdb/compiler"
	"github.com/shaderdb/shaderdb/corpus"
)

func (c *Checker) differential(context.Context, *corpus.Script) error {
	return &compiler.UnsupportedError{Feature: "no [test] section"}
}
