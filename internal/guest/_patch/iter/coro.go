package iter

import "github.com/cordon/cordon/internal/guest/rt"

// A coro holds the one of its two sides that is not running.
type coro struct{ parked *rt.G }

func newcoro(f func(*coro)) *coro {
	c := new(coro)
	c.parked = rt.NewG(func() {
		defer c.release()
		f(c)
	})
	return c
}

func (c *coro) release() { rt.ReadyFirst(c.parked) }

func coroswitch(c *coro) {
	c.release()
	c.parked = rt.Current()
	rt.Park("coroutine")
}
