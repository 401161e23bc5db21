package rt

// The host's tickets for news other than a reply, as package ir has them.
const (
	ticketCanceled = -1 - iota
	ticketDeadline
	ticketAlarm
	ticketBackgroundAlarm
)

// A call is an async extern that a goroutine waits for.
type call struct {
	ticket int
	g      *G
}

// AwaitTicket parks the running goroutine between the start and the finish of an async extern.
func AwaitTicket(ticket int) {
	active.calls = append(active.calls, call{ticket, current})
	schedule = switchAway
	Park("host call")
}

// CallsRunning reports whether a goroutine that could run now waits for an async extern.
func CallsRunning() bool { return awaitsReplies() }

func awaitsReplies() bool { return len(entered.calls) > 0 || !driving && len(background.calls) > 0 }

func awaitsNews() bool {
	return awaitsReplies() || entered.watched || entered.Timers != nil || !driving && background.Timers != nil
}

// hear takes the host's news, and reports whether there was any. If it waits, false means that none can come.
func hear(wait bool) (heard bool) {
	for ticket := await(wait); ticket != 0; ticket = await(false) {
		heard = true
		switch ticket {
		case ticketCanceled, ticketDeadline:
			entered.clientLeft(ticket)
		// A short ticker is due again at once, so an alarm is the last news.
		case ticketAlarm:
			entered.ring()
			return true
		case ticketBackgroundAlarm:
			background.ring()
			return true
		default:
			if !entered.answer(ticket) {
				background.answer(ticket)
			}
		}
	}
	return heard
}

// answer readies the goroutine that waits for a ticket, if the run has it.
func (r *Run) answer(ticket int) bool {
	for i, c := range r.calls {
		if c.ticket == ticket {
			Ready(c.g)
			last := len(r.calls) - 1
			r.calls[i], r.calls[last] = r.calls[last], call{}
			r.calls = r.calls[:last]
			return true
		}
	}
	return false
}
