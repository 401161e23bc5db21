package serve

import (
	"errors"
	"net/http"

	"github.com/cordon/cordon/internal/guest/rt"
	"github.com/cordon/cordon/internal/httpwire"
)

// Clients choose how much arrives, so they could run the instance into its memory limit, and
// cost it its state. Each time that a request is given something, it is therefore asked whether
// the plugin could go on as it has, and is refused if not. Only one goroutine runs at a time,
// so the margin need only cover what one request allocates before it is next asked.

// Room is what the host says of the instance and the call, with each answer.
type Room struct {
	// Used is the bytes of memory that are not known to be garbage, and Live those that the last collection kept.
	Used, Live, Limit int64
	// Spent says that the call is near the end of a budget.
	Spent bool
}

const (
	// One part in margin of the memory stays free while requests overlap.
	margin = 8
	// growth is the room that a byte which is kept may yet need: a buffer doubles, and is then copied.
	growth = 3
	// fieldSize is about what a field of a header takes in a map, and requestSize what any request holds.
	fieldSize, requestSize = 96, 24 << 10
)

// errRefused unwinds the handler of a request that must not reach the next one, or the client.
var errRefused = errors.New("http: the plugin has no room for this request")

// A share is a request's part of the memory.
type share struct {
	// given counts its bytes so far, and kept is the most that it can still have of them.
	given, kept int64
	// floor is the least that has been live since it began.
	floor int64
}

var (
	requests int64 // in flight
	allKept  int64 // the sum of theirs
	// freed is about what has become garbage by their ending, since the last collection that was forced.
	freed int64
)

// admit returns 0 if the request can be served, or else a status.
func (x *exchange) admit(room Room) int {
	const ordinary = 16 << 10
	req := x.request
	size := int64(len(req.Line.RequestURI)) + sizeOf(req.Header)
	if req.Rest != nil {
		size += sizeOf(req.Rest.Trailer) + sizeOf(req.Rest.PostForm)
	}
	requests++
	x.share.floor = room.Live
	room.Used += 2 * size
	if size <= ordinary {
		size = 0
	}
	if x.fits(room, size) {
		return 0
	}
	x.share.leave()
	if size > 0 && requests == 0 {
		return http.StatusRequestHeaderFieldsTooLarge
	}
	return http.StatusServiceUnavailable
}

func sizeOf(fields []httpwire.Field) (size int64) {
	for i := range fields {
		size += int64(fieldSize + len(fields[i].Name) + len(fields[i].Value))
	}
	return size
}

func (s *share) leave() {
	requests--
	allKept -= s.kept
	freed += s.kept + requestSize
}

// fits reports whether the request may be given so many more bytes.
func (x *exchange) fits(room Room, bytes int64) bool {
	if room.Spent || x.ended {
		return false
	}
	x.share.given += bytes
	if x.share.weigh(room) {
		return true
	}
	// A collection is worth its fuel only if it may find something.
	if room.Used-room.Live+freed < room.Limit/(4*margin) {
		return false
	}
	rt.Collect(false)
	freed = 0
	_, room = hostRoom(x.id, false, struct{}{})
	return !x.ended && x.share.weigh(room)
}

// weigh takes the instance's growth since the request began for what that has kept, up to what it was given.
func (s *share) weigh(room Room) (fits bool) {
	s.floor = min(s.floor, room.Live)
	grown, others := room.Used-s.floor, allKept-s.kept
	streams := s.given > room.Limit
	if streams {
		grown -= others
	}
	kept := max(min(s.given, grown), 0)
	need := growth * kept
	if s.kept = kept; streams {
		s.kept = 0
	}
	allKept = others + s.kept
	// A request that is alone and small can only meet a limit that the plugin has run into by itself.
	if requests > 1 || kept > httpwire.ChunkSize {
		need += room.Limit / margin
	}
	return need == 0 || need <= room.Limit-room.Used
}
