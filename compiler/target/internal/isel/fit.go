package isel

import "errors"

// ErrNoRoom says that allocation failed.
var ErrNoRoom = errors.New("the shader does not fit the registers")

// ForcedSpillLimit is the pressure that a back end allows when it is told to spill.
const ForcedSpillLimit = 8

// Fit makes attempts at a shader until one does not end in [ErrNoRoom]: with a schedule for speed, then
// with a frugal one, and then with spills that leave a wider and wider margin of registers to spare.
func Fit(forceSpill bool, registers int, attempt func(frugal bool, margin int) error) error {
	err := ErrNoRoom
	if !forceSpill {
		if err = attempt(false, 0); errors.Is(err, ErrNoRoom) {
			err = attempt(true, 0)
		}
	}
	for margin := 1; errors.Is(err, ErrNoRoom) && margin < registers; margin += 4 + margin {
		err = attempt(true, margin)
	}
	return err
}
