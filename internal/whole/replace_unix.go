//go:build unix

package whole

import (
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"
)

func replace(path string, fill func(io.Writer) error) error {
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // there is only a temporary file to remove
	if err := fill(file.File); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
