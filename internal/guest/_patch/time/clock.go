package time

import (
	"errors"
	"time/tzdata"

	"github.com/cordon/cordon/internal/guest/rt"
)

// lastReading is that of the monotonic clock.
var lastReading int64

//cordon:extern cordon.clock.now time.now Time
func askClock(last int64) (wall, monotonic int64, isLogical bool)

// readClock returns nanoseconds since 1970, and since some earlier start on a
// clock that never goes back.
func readClock() (wall, monotonic int64) {
	wall, monotonic, logical := askClock(lastReading)
	if logical {
		rt.LogicalTime, rt.LogicalStep = &lastReading, monotonic-lastReading
	}
	lastReading = monotonic
	return wall, monotonic
}

const startNano = 0

func runtimeIsBubbled() bool { return false }

// runtimeNow serves only to warm a Location's cache, which needs no true time.
func runtimeNow() (sec int64, nsec int32, mono int64) { return 0, 0, 0 }

func runtimeNano() int64 {
	rt.Tick()
	_, monotonic := readClock()
	return monotonic
}

func Now() Time {
	rt.Tick()
	return instant(readClock())
}

func instant(wall, monotonic int64) Time {
	t := Unix(0, wall)
	if sec := uint64(t.sec() - minWall); sec>>33 == 0 {
		t.wall, t.ext = hasMonotonic|sec<<nsecShift|t.wall, monotonic
	}
	return t
}

// Local needs no setting up, and so no lock.
var localLoc = Location{name: "UTC"}

func (l *Location) get() *Location {
	if l == nil {
		return &utcLoc
	}
	return l
}

// LoadLocation reads the zones that come with Go, which it adds to the kernel.
func LoadLocation(name string) (*Location, error) {
	switch {
	case name == "" || name == "UTC":
		return UTC, nil
	case name == "Local":
		return Local, nil
	case containsDotDot(name) || name[0] == '/' || name[0] == '\\':
		return nil, errLocation
	}
	data, ok := tzdata.Zone(name)
	if !ok {
		return nil, errors.New("unknown time zone " + name)
	}
	return LoadLocationFromTZData(name, []byte(data))
}
