package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/jackc/pgx/v5"
)

// A sharedTable holds each distinct item once. Beside its columns it has an id and a digest.
type sharedTable[Item any] struct {
	name    string
	columns []string
	row     func(Item) []any
	content func(content, Item) content
	// scattered says that new items may get their ids in the order of their digests, which both indexes then follow.
	scattered bool
}

// content is an unambiguous spelling of an item, from which its digest is taken.
type content []byte

func (c content) number(n uint64) content { return binary.LittleEndian.AppendUint64(c, n) }
func (c content) text(s string) content   { return append(c.number(uint64(len(s))), s...) }

func (c content) ids(ids []int32) content {
	c = c.number(uint64(len(ids)))
	for _, id := range ids {
		c = binary.LittleEndian.AppendUint32(c, uint32(id))
	}
	return c
}

func (c content) digest() [16]byte {
	sum := sha256.Sum256(c)
	return [16]byte(sum[:16])
}

// digested is items on their way into a table, with all that can be known without the server.
type digested[Item any] struct {
	table   sharedTable[Item]
	items   []Item
	digests [][16]byte
	order   []int32 // in which the new ones are added
}

func (t sharedTable[Item]) digest(items []Item) digested[Item] {
	d := digested[Item]{t, items, make([][16]byte, len(items)), make([]int32, len(items))}
	var buffer content
	for i := range items {
		buffer = t.content(buffer[:0], items[i])
		d.digests[i], d.order[i] = buffer.digest(), int32(i)
	}
	if t.scattered {
		slices.SortFunc(d.order, func(a, b int32) int { return bytes.Compare(d.digests[a][:], d.digests[b][:]) })
	}
	return d
}

// intern returns the id of each item, adding those that are new.
func (d digested[Item]) intern(ctx context.Context, tx pgx.Tx) ([]int32, error) {
	t := d.table
	var last int32
	if err := tx.QueryRow(ctx, `SELECT coalesce(max(id), 0) FROM `+t.name).Scan(&last); err != nil {
		return nil, err
	}
	known := make(map[[16]byte]int32, len(d.items))
	var digest [16]byte
	var id int32
	rows, _ := tx.Query(ctx, `SELECT digest, id FROM unnest($1::uuid[]) AS digest JOIN `+t.name+` USING (digest)`, d.digests)
	if _, err := pgx.ForEachRow(rows, []any{&digest, &id}, func() error { known[digest] = id; return nil }); err != nil {
		return nil, err
	}

	ids, order := make([]int32, len(d.items)), d.order
	var row []any
	nextNewRow := func() ([]any, error) {
		for len(order) > 0 {
			i := order[0]
			order = order[1:]
			if ids[i] = known[d.digests[i]]; ids[i] == 0 {
				last++
				ids[i], known[d.digests[i]] = last, last
				row = append(append(row[:0], last, d.digests[i]), t.row(d.items[i])...)
				return row, nil
			}
		}
		return nil, nil
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{t.name}, append([]string{"id", "digest"}, t.columns...), pgx.CopyFromFunc(nextNewRow))
	return ids, err
}
