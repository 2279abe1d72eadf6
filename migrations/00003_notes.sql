-- +goose Up

-- What a driver said of each shader that is no number. NULL where it said nothing of any.
ALTER TABLE outcomes ADD COLUMN notes text[];
