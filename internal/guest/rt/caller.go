package rt

// A Client is whoever made a call.
type Client interface {
	// Leave says that the caller has stopped waiting, by a deadline or else by choice. It must not park.
	Leave(deadline bool)
}

// SetCaller names what is to hear if the caller of the running call leaves. It may be nil.
func SetCaller(c Client) {
	r := entered
	r.client, r.watched = c, false
	if r.left != 0 && c != nil {
		r.clientLeft(r.left)
	}
}

// DropCaller is SetCaller(nil), unless c's call has ended.
func DropCaller(c Client) {
	if c == entered.client {
		SetCaller(nil)
	}
}

// AskAfter finds out whether c has left, if it is the caller of the running call.
func AskAfter(c Client) {
	if c == entered.client {
		hear(false)
	}
}

// Watch has the scheduler keep asking after c, and wait for it to leave when nothing can run.
func Watch(c Client) {
	if c == entered.client {
		schedule, entered.watched = switchAway, true
	}
}

func (r *Run) clientLeft(ticket int) {
	c := r.client
	if c == nil {
		if driving {
			r.left = ticket
		}
		return
	}
	r.client, r.watched = nil, false
	Hold()
	c.Leave(ticket == ticketDeadline)
	Release()
}
