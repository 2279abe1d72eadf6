-- +goose Up
-- The programs whose figures a driver gave slightly differently each time.
ALTER TABLE runs ADD COLUMN wavering text[];
