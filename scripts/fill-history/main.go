// Fill-history makes the data for scripts/check-scale: a year of made-up nights in the private
// database, and in the current folder a run file of one more night and one of a million results.
package main

import (
	"context"
	"errors"
	"log"

	"github.com/shaderdb/shaderdb/harness/store"
	"github.com/shaderdb/shaderdb/harness/store/storetest"
	"github.com/shaderdb/shaderdb/harness/store/synthetic"
)

func main() {
	storetest.Keep()
	if err := fill(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func fill(ctx context.Context) error {
	s, err := store.Open(ctx, "")
	if err != nil {
		return err
	}
	defer s.Close()
	year := synthetic.New(50_000)
	if err := year.Fill(ctx, s, "main", 365); err != nil {
		return err
	}
	year.Next()
	return errors.Join(year.Run.WriteFile("night.run"), synthetic.New(1_000_000).Run.WriteFile("million.run"))
}
