// Package migrations embeds the database's schema, as goose migrations.
// One that has been released never changes: add another.
package migrations

import "embed"

// Files holds the migrations, named so that they sort in order.
//
//go:embed *.sql
var Files embed.FS
