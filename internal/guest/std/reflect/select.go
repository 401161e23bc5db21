package reflect

import "github.com/cordon/cordon/internal/guest/rt"

// A SelectDir says what a case of a select does.
type SelectDir int

// The kinds of case.
const (
	SelectSend SelectDir = 1 + iota
	SelectRecv
	SelectDefault
)

// A SelectCase is one case of a select. One whose Chan is the zero Value is never chosen.
type SelectCase struct {
	Dir        SelectDir
	Chan, Send Value
}

// Select is a select statement. If it chooses a receive, it also returns the results of that.
func Select(cases []SelectCase) (chosen int, recv Value, recvOK bool) {
	if len(cases) > 1<<16 {
		panic("reflect.Select: too many cases (max 65536)")
	}
	type added struct {
		index    int
		received func() rt.Ref
	}
	s, list, otherwise := new(rt.Select), make([]added, 0, len(cases)), -1
	for i := range cases {
		switch c := &cases[i]; {
		case c.Dir < SelectSend || c.Dir > SelectDefault:
			badCase("invalid Dir")
		case c.Dir == SelectDefault && otherwise >= 0:
			badCase("multiple default cases")
		case c.Dir == SelectDefault && c.Chan.IsValid():
			badCase("default case has Chan value")
		case c.Dir == SelectDefault && c.Send.IsValid():
			badCase("default case has Send value")
		case c.Dir == SelectDefault:
			otherwise = i
		case c.Dir == SelectRecv && c.Send.IsValid():
			badCase("RecvDir case has Send value")
		case c.Chan.IsValid():
			list = append(list, added{i, c.addTo(s)})
		}
	}
	if otherwise < 0 {
		chosen = s.Wait()
	} else if chosen = s.Poll(); chosen < 0 {
		return otherwise, Value{}, false
	}
	c := list[chosen]
	if c.received != nil {
		recv = entry(c.received(), 0)
	}
	return c.index, recv, s.Received()
}

func badCase(complaint string) { panic("reflect.Select: " + complaint) }

// addTo adds a send or a receive to s. For a receive, the result gives the value.
func (c *SelectCase) addTo(s *rt.Select) func() rt.Ref {
	if c.Chan.Kind() != Chan {
		panic(&ValueError{"reflect.Select", c.Chan.Kind()})
	}
	c.Chan.use("Select")
	switch dir := c.Chan.t.ChanDir(); {
	case c.Dir == SelectRecv && dir == SendDir:
		badCase("RecvDir case using send-only channel")
	case c.Dir == SelectRecv:
		return rt.AddReceive(c.Chan.access(), s)
	case dir == RecvDir:
		badCase("SendDir case using recv-only channel")
	case !c.Send.IsValid():
		badCase("SendDir case missing Send value")
	}
	c.Send.use("Select")
	rt.AddSend(c.Chan.access(), s, c.Send.as(c.Chan.t.elem, "reflect.Select"))
	return nil
}
