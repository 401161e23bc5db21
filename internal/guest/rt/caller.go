package rt

// A Client is whoever made the running call.
type Client interface {
	// Leave says that the caller has stopped waiting, by a deadline or else by choice. It must not park.
	Leave(deadline bool)
}

// The host's ticket for a caller whose deadline has passed. Any other below zero is for one that canceled.
const ticketDeadline = -2

var (
	caller Client // nil once it has left, or if nothing is to hear of that
	picks  uint8  // since the last question about the caller
)

// SetCaller names what is to hear if the caller of the running call leaves. It may be nil.
func SetCaller(c Client) { caller, pollCaller = c, nil }

// AskAfter finds out whether c has left, if it is the caller of the running call.
func AskAfter(c Client) {
	if c == caller {
		collectCalls(false)
	}
}

// Watch has the scheduler keep asking after c, and wait for it to leave when nothing can run.
func Watch(c Client) {
	if c == caller {
		schedule, pollCaller = switchAway, watchCaller
	}
}

func watchCaller(idle bool) {
	const period = 16 // each question is a call of the host
	picks++
	if !idle && picks%period != 0 {
		return
	}
	waits := idle && pollTimers == nil
	collectCalls(waits)
	if waits {
		pollCaller = nil // it has left, or never will
	}
}

func callerLeft(ticket int) {
	if c := caller; c != nil {
		SetCaller(nil)
		Hold()
		c.Leave(ticket == ticketDeadline)
		Release()
	}
}
