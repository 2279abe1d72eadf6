package isel

import (
	"errors"
	"fmt"
)

// ErrNoRoom says that allocation failed.
var ErrNoRoom = errors.New("the shader does not fit the registers")

var errFarTooLarge = fmt.Errorf("%w, by far", ErrNoRoom)

// NoRoom returns the error of an attempt that had a given pressure. After one that is far too high, [Fit]
// goes straight to the attempts that may spill, whose schedule is frugal too.
func NoRoom(pressure, registers int) error {
	if pressure > 4*registers {
		return errFarTooLarge
	}
	return ErrNoRoom
}

// ForcedSpillLimit is the pressure that a back end allows when it is told to spill.
const ForcedSpillLimit = 8

// Fit makes attempts at a shader until one does not end in [ErrNoRoom]: with a schedule for speed, then
// with a frugal one, and then with spills that leave a wider and wider margin of registers to spare.
func Fit(forceSpill bool, registers int, attempt func(frugal bool, margin int) error) error {
	err := ErrNoRoom
	if !forceSpill {
		if err = attempt(false, 0); errors.Is(err, ErrNoRoom) && !errors.Is(err, errFarTooLarge) {
			err = attempt(true, 0)
		}
	}
	for margin := 1; errors.Is(err, ErrNoRoom) && margin < registers; margin += 4 + margin {
		err = attempt(true, margin)
	}
	return err
}
