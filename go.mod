module github.com/shaderdb/shaderdb

go 1.26
