//go:build linux && amd64

package native

import (
	"errors"
	"unsafe"

	"github.com/cordon/cordon/internal/abi"
	"github.com/cordon/cordon/internal/backend"
	"github.com/cordon/cordon/internal/backend/amd64"
)

const (
	// A stack is a whole number of lines, and a return address is the last word of one.
	line                 = 64
	firstStack, maxStack = 2 << 10, 1 << 30
	// finished is the request of an entry that has returned. No EAX can be that.
	finished = 1 << 32
)

// A stack is memory of Go's that holds no pointer, not even to itself, so it grows by copying.
type stack struct {
	in     *instance
	host   backend.Host
	memory []byte
	// top and limit are addresses in that. sp is the code's, while it is paused.
	top, limit, sp uintptr
	pausing        bool
	err            error
}

// drive runs the code as c says. Each time that it leaves, drive calls serve, and goes on if that reports true.
// If fresh, it calls c.pc.
//
//go:noescape
func drive(c *control, s *stack, fresh bool)

// exitAddress returns where code goes to leave.
func exitAddress() uintptr

func (in *instance) NewStack(host backend.Host) backend.Stack {
	s := &stack{in: in, host: host}
	s.allocate(firstStack)
	return s
}

func (s *stack) allocate(size uintptr) {
	s.memory = make([]byte, size)
	base := uintptr(unsafe.Pointer(&s.memory[0]))
	// Beneath a frame that fits, there is room for the return address of a call.
	s.limit, s.top = base+line, (base+size)&^(line-1)
}

func (s *stack) Enter(fuel int32, word uint64, entry int, closure abi.Addr) (int32, int64, error) {
	code, c := s.in.code, s.in.control
	c.pc = code.entry(code.enter, s.host)
	c.ints[0], c.ints[1], c.ints[2], c.ints[3] = uint64(fuel), word, uint64(entry), uint64(closure)
	c.sp = s.top
	return s.run(true)
}

func (s *stack) Pause() { s.pausing = true }

func (s *stack) Continue(fuel int32) (int32, int64, error) {
	if s.sp == 0 {
		return 0, 0, errors.New("the stack is not paused")
	}
	c := s.in.control
	c.ints[0], c.sp, c.pc = uint64(fuel), s.sp, 0
	return s.run(false)
}

// secondResult is the index in control.ints of the register for that.
const secondResult = 2

func (s *stack) run(fresh bool) (int32, int64, error) {
	c := s.in.control
	c.limit, s.sp, s.pausing, s.err = s.limit, 0, false, nil
	drive(c, s, fresh)
	return int32(c.ints[0]), int64(c.ints[secondResult]), s.err
}

var _ = serve // which only drive calls

// serve does what the code has left for, and reports whether that is to go on. The request may be anything.
func serve(s *stack) bool {
	code, c := s.in.code, s.in.control
	request, w, sp := c.request, &c.ints, c.sp
	switch fuel := int32(w[0]); abi.Import(request - uint64(code.target.Elements)) {
	case abi.ImportRefuel:
		w[0] = uint64(s.host.Refuel(fuel, abi.SiteID(w[1])))
	case abi.ImportStack:
		fuel, next := s.host.Stack(fuel, w[1], uint32(w[2]), abi.SiteID(w[3]))
		w[0], w[secondResult] = uint64(fuel), next
	case abi.ImportAlloc:
		fuel, object := s.host.Alloc(fuel, w[1], w[2], abi.Shape(w[3]))
		w[0], w[secondResult] = uint64(fuel), uint64(object)
	case abi.ImportBulk:
		w[0] = uint64(s.host.Bulk(fuel, abi.Addr(w[1]), abi.Addr(w[2]), uint32(w[3])))
	case abi.ImportHost:
		w[0] = uint64(s.host.Host(fuel, w[1], abi.SiteID(w[2]), abi.Addr(w[3]), abi.Addr(w[4])))
		if s.pausing {
			s.sp, s.err = sp, backend.ErrPaused
			return false
		}
	case abi.ImportBarrier:
		w[0] = uint64(s.host.Barrier(fuel, abi.Addr(w[1]), uint32(w[2]), abi.Shape(w[3])))
	default:
		if request != finished {
			s.err = s.prepare(request)
		}
		return request != finished && s.err == nil
	}
	// The import may have run another stack, or closed the instance.
	if s.in.control == nil {
		s.err = errors.New("the instance was closed while it ran")
		return false
	}
	c.sp, c.pc, c.limit = sp, 0, s.limit
	return true
}

// prepare has the code go on at the entry of a function, which needs compiling or more stack.
func (s *stack) prepare(request uint64) error {
	code, c := s.in.code, s.in.control
	elements, funcs := uint64(code.target.Elements), uint64(len(code.funcs))
	var f uint64
	switch grows := request - amd64.Grow; {
	case request < uint64(len(code.module.Elements)):
		f = uint64(code.module.Elements[request])
	case request-elements < funcs:
		f = request - elements
	case grows < funcs:
		c.pc = code.entry(uint32(grows), s.host)
		return s.grow(uintptr(code.funcs[grows].frame))
	default:
		return errors.New("the code has reached what cannot be reached")
	}
	c.pc = code.entry(uint32(f), s.host)
	code.region.table[request].Store(c.pc)
	return nil
}

func (s *stack) grow(frame uintptr) error {
	c, old := s.in.control, s.memory
	used := s.top - c.sp
	size := max(2*uintptr(len(old)), used+frame+2*line)
	if size > maxStack {
		return backend.ErrStackOverflow
	}
	from := c.sp - (s.limit - line)
	s.allocate(size)
	c.sp, c.limit = s.top-used, s.limit
	copy(s.memory[c.sp-(s.limit-line):], old[from:from+used])
	return nil
}
