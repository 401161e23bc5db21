package serve

import (
	"errors"
	"math"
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
	// Free is those of the pages that hold nothing, which large objects need.
	Used, Live, Free, Limit int64
	// Allocated is the bytes that the request's call has allocated, or -1 if another is asking.
	Allocated int64
	// Passable is the size of the largest arguments that the host would take.
	Passable   int64
	Goroutines int64 // the instance's limit
	// Spent says that the call is near the end of a budget.
	Spent bool
}

const (
	// One part in margin of the memory stays free while requests overlap.
	margin = 8
	// growth is the room that a byte which is kept may yet need: a buffer doubles, and is then copied.
	growth = 3
	// requestSize is about what any request holds.
	requestSize = 24 << 10
	// What is kept past fitsInHoles may outgrow the holes between other objects, and so needs free pages.
	fitsInHoles = 2 << 10
	// The crossing of a chunk allocates that, and up to one part in wrapping more.
	wrapping = 32
)

// errRefused unwinds the handler of a request that must not reach the next one, or the client.
var errRefused = errors.New("http: the plugin has no room for this request")

// A share is a request's part of the memory.
type share struct {
	// given counts its bytes so far, and coming those of them that are yet to take their room.
	given, coming int64
	// settled counts those that it had done with when it last called the next handler.
	settled int64
	limit   int64 // the instance's
	// crossed is what the crossing of its bytes has allocated, and made the most that it has allocated besides.
	crossed, made int64
	// kept is the most that it was ever thought to have kept, and before the plugin's own memory then.
	kept, before int64
	// keeps is what it was last thought to have kept.
	keeps int64
}

var (
	requests int64 // in flight
	// unproven is the sum of their shares, but for those that are too large to have been kept.
	unproven int64
	// own is about the memory that the plugin holds for itself, and errs low. measured says that a collection has shown it since unproven was small.
	own      int64
	measured bool
	// freed is about what has become garbage as requests ended, since the last collection that was forced.
	freed int64
	// A buffer can outlive its request, as in a pool. The next then fills it without allocating, and it doubles all
	// at once. spare is the largest that this could be, and bare the plugin's own memory before there was any.
	spare, bare int64
	// owed has the free memory that others must leave to a request, whose reader could not be unwound for the lack of it.
	// One such reader runs at a time, so the largest amount serves all.
	owed map[*share]int64
)

// admit returns 0 if the request can be served, or else a status.
func (x *exchange) admit(room Room) int {
	const ordinary = 16 << 10
	size := int64(len(x.request.Line.RequestURI)) + x.request.FieldSize()
	requests++
	x.limit = room.Limit
	if size <= ordinary {
		size = 0
	}
	// The header's map is yet to be made.
	x.coming = size
	fits := !isCrowded(room) && x.fits(room, size)
	if x.coming = 0; fits {
		return 0
	}
	x.leave()
	if size > 0 && requests == 0 {
		return http.StatusRequestHeaderFieldsTooLarge
	}
	return http.StatusServiceUnavailable
}

// passable reports whether the host will take what describes a pass. A form is the client's, and can be of any size.
func (x *exchange) passable(p *httpwire.Pass) bool {
	size := httpwire.Size(p.Header) + httpwire.Size(p.Form) + httpwire.Size(p.PostForm) + httpwire.Size(p.Writer)
	size += int64(len(p.Line.RequestURI) + len(p.Line.Path) + len(p.Line.RawPath) + len(p.Line.RawQuery))
	if size <= httpwire.ChunkSize {
		return true
	}
	_, room := hostRoom(x.id, false, struct{}{})
	return size+httpwire.ChunkSize <= room.Passable
}

// doubtful returns how much of the share the request may have kept.
func (s *share) doubtful() int64 {
	if s.given > s.limit {
		return 0
	}
	return s.given
}

func (s *share) leave() {
	requests--
	delete(owed, s)
	unproven -= s.doubtful()
	freed += s.doubtful() + requestSize
	if s.kept > 4*httpwire.ChunkSize {
		if spare == 0 {
			bare = s.before
		}
		spare, bare = max(spare, 2*s.kept), min(bare, s.before)
	}
}

// fits reports whether the request may be given so many more bytes.
func (x *exchange) fits(room Room, bytes int64) bool {
	if room.Spent || x.ended {
		return false
	}
	unproven -= x.doubtful()
	x.given += bytes
	unproven += x.doubtful()
	own = min(own, room.Live)
	if room.Allocated < 0 || x.made == math.MaxInt64 {
		x.made = math.MaxInt64
	} else {
		x.made = room.Allocated - x.crossed + bytes
	}
	x.crossed += bytes - x.coming + bytes/wrapping

	// Only while bodies are still small can they be told from the plugin's own memory.
	const early, vague = 48, 8
	free := room.Limit - room.Live
	if unproven*early < free {
		measured = false
	} else if !measured && (room.Live-own)*vague > free {
		measured, room = true, x.collect()
	}
	if x.weigh(room) {
		return !x.ended
	}
	// A collection is worth its fuel only if it may find something. One that ran beside
	// a large body has kept the buffers which that outgrew, and may not have swept yet.
	return room.Used-room.Live+freed+x.given-x.settled >= room.Limit/(4*margin) && x.weigh(x.collect()) && !x.ended
}

// fitsWhole reports whether the plugin may hear that a body has ended, and so set to work on all that it has kept.
// Others may have taken the room for that since the last chunk.
func (x *exchange) fitsWhole(room Room) bool {
	room.Spent = false
	return x.given-x.settled <= httpwire.ChunkSize || x.fits(room, 0)
}

// canHearOfRefusal reports whether the plugin may be given a read error. It may then copy what it has kept,
// as io.ReadAll does, and others may have taken the room for that since the last chunk.
func (x *exchange) canHearOfRefusal() bool {
	kept := min(x.given-x.settled, x.kept)
	if requests == 1 || kept <= httpwire.ChunkSize {
		return true
	}
	need := (growth-1)*kept + x.limit/(2*margin) //nolint:staticcheck // the extern only seems to panic
	_, room := hostRoom(x.id, false, struct{}{})
	return need <= room.Free || !room.Spent && need <= x.collect().Free
}

// keepRoomForRefusal makes sure that the plugin can hear of one, on a goroutine that has nothing to recover a panic.
func (s *share) keepRoomForRefusal() {
	if s.keeps <= httpwire.ChunkSize {
		return
	}
	if owed == nil {
		owed = map[*share]int64{}
	}
	owed[s] = (growth - 1) * s.keeps
}

func (x *exchange) collect() Room {
	rt.Collect(false)
	_, room := hostRoom(x.id, false, struct{}{})
	own, freed = max(min(own, room.Live), room.Live-growth*unproven-requestSize*requests), 0
	if requests == 1 {
		own = max(own, room.Live-requestSize-min(x.made, room.Live))
	}
	return room
}

// weigh takes all memory but the plugin's own for what the request has kept, up to what it was given and has allocated.
func (s *share) weigh(room Room) (fits bool) {
	held := room.Used + s.coming - own
	if s.given > s.limit {
		held -= growth * unproven
	}
	reused := max(min(spare, room.Used-bare), 0)
	kept := max(min(s.given-s.settled, max(min(held, s.made), 0)+reused), 0)
	if fresh := min(kept, held, s.made); fresh > s.kept {
		s.kept, s.before = fresh, own
	}
	need, free := growth*kept, room.Limit-room.Used
	s.keeps = kept
	for other, bytes := range owed {
		if other != s && need+bytes+room.Limit/margin > room.Free {
			return false
		}
	}
	if kept > httpwire.ChunkSize {
		free = room.Free
	} else if requests == 1 {
		return true // only the plugin's own doing can take it to its limit
	} else if kept > fitsInHoles && need+room.Limit/(4*margin) > room.Free {
		return false
	}
	return need+room.Limit/margin <= free
}
