package jetstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon/bindings/store"
)

// These bound a batch, so that other spaces' writes get in between. A server takes 1,000 messages by default.
const (
	batchMessages = 256
	batchBytes    = 1 << 20
)

// fitting returns how many parts go in one batch, beside a head.
func fitting(parts []part) (n int) {
	for size := 0; n < len(parts) && n < batchMessages-1 && size < batchBytes; n++ {
		size += len(parts[n].data)
	}
	return n
}

// commit publishes a rewrite of a head. After errMoved, the changes were not made and never will be.
func (w *rewrite) commit(ctx context.Context, h *head) error {
	// What goes ahead is garbage to everyone else. Whoever removes it moves the head, and so the last step fails.
	parts, garbage := w.parts, h.garbage
	for n := fitting(parts); n < len(parts); n = fitting(parts) {
		step := *h
		step.name, step.nextID = w.next.name, parts[n].id
		step.discard(span{parts[0].id, uint64(n)})
		var err error
		if h, err = w.advance(ctx, h, &step, parts[:n]); err != nil {
			return err
		}
		if h.version != step.version {
			return errMoved
		}
		parts, w.written = parts[n:], h
	}

	next := w.next
	next.version, next.receipts, next.forgotten, next.garbage = h.version, h.receipts, h.forgotten, garbage
	freed := make([]span, len(w.freed))
	for i, r := range w.freed {
		freed[i] = r.span()
	}
	next.discard(freed...)
	h, err := w.advance(ctx, h, &next, slices.Concat(parts, next.collect(batchMessages-1-len(parts))))
	if err != nil {
		return err
	}
	if h.version == next.version {
		w.written = h
	}
	for _, r := range w.freed {
		w.db.cache.drop(cacheKey{w.space, r})
	}
	for r, data := range w.made {
		_, _ = w.keepPage(r, data) // it was encoded here
	}
	return nil
}

// sweep removes a batch of garbage. Removals take room for a moment, so in a full stream it tries fewer.
func (s source) sweep(ctx context.Context, h *head) (*head, error) {
	for most := batchMessages - 1; ; most /= 4 {
		next := *h
		swept, err := s.advance(ctx, h, &next, next.collect(most))
		if most < 4 || !errors.Is(err, store.ErrFull) {
			return swept, err
		}
	}
}

var errForgotten = refusal("too many hosts have written since this one's answer was lost, so its write may or may not have been made; read to find out")

// advance signs next and puts it in the place of base, with some parts. It returns that head, or one that came after.
//
// Only an acknowledgement is believed: silence says nothing, and a refusal may be a deposed leader's while the
// new one accepts. To send the same again is safe, since one at most meets the condition. Once the head has
// moved none can, and its receipts say whether one did.
func (s source) advance(ctx context.Context, base, next *head, parts []part) (h *head, err error) {
	mine := next.sign(s.db.writer, s.db.serial.Add(1))
	data := encodeHead(next)
	var failure error // of the last sending, until a head has been fetched
	unanswered := false
	err = persist(ctx, func(ctx context.Context) (err error) {
		if failure == nil {
			var seq uint64
			if seq, failure = s.db.link.replace(ctx, s.space, base.seq, data, parts); failure == nil {
				h, err = s.keepHead(message{seq, data, time.Now()})
				return err
			}
			unanswered = unanswered || !isConflict(failure)
			if lasting(failure) != nil || ctx.Err() != nil {
				return failure
			}
		}
		switch h, err = s.fetchHead(ctx); {
		case err != nil:
			return err
		case h.seq < base.seq && s.db.link.confirm(ctx, s.space, h.seq) == nil:
			return errMoved // the stream was replaced
		case h.seq <= base.seq:
			err, failure = failure, nil
			return err
		case slices.Contains(h.receipts, mine):
			return nil
		case unanswered && h.forgotten >= mine.version:
			return errForgotten
		}
		return errMoved
	})
	if errors.Is(err, errForgotten) {
		err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return h, err
}

func isConflict(err error) bool {
	return codeOf(err) == jetstream.JSErrCodeStreamWrongLastSequence || codeOf(err) == codeInProcess
}
