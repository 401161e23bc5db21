package jetstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// patience is how long one step is tried. It outlasts an election, which may begin 9 s after a leader has died.
	patience = 15 * time.Second
	// firstWait is for the first answer. Servers drop requests in silence while a leader changes.
	firstWait = time.Second

	// These bound what a host has under way, well within a server's 50 batches for a stream and 64 MiB for a client.
	maxBatches = 4
	maxFetches = 64

	// padding is the number of constant tokens that end a head's subject. See [link.confirm].
	padding = 6
)

// A spaceID stands for a space in subjects, which cannot hold every name.
type spaceID string

func idOf(name string) spaceID {
	sum := sha256.Sum256([]byte(name))
	return spaceID(hex.EncodeToString(sum[:16]))
}

// A link makes requests of the stream. Its methods try once, and [persist] repeats them.
type link struct {
	js     jetstream.JetStream
	nc     *nats.Conn
	stream string
	// home is the name of the server that has the stream, if that is in no cluster.
	home             string
	batches, fetches semaphore
	// silent is when a replica last left a request unanswered.
	silent atomic.Pointer[time.Time]
}

func newLink(js jetstream.JetStream, info *jetstream.StreamInfo) *link {
	l := &link{js: js, nc: js.Conn(), stream: info.Config.Name, batches: make(semaphore, maxBatches), fetches: make(semaphore, maxFetches)}
	if c := info.Cluster; c != nil && c.Name == "" {
		l.home = c.Leader
	}
	return l
}

func (l *link) headSubject(space spaceID) string {
	return l.stream + ".head." + string(space) + strings.Repeat(".0", padding)
}

func (l *link) pageSubject(space spaceID, id uint64) string {
	return l.stream + ".page." + string(space) + "." + strconv.FormatUint(id, 10)
}

type semaphore chan struct{}

func (s semaphore) acquire(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s semaphore) release() { <-s }

// persist repeats try until it succeeds, fails for good, or has had its time.
func persist(ctx context.Context, try func(context.Context) error) error {
	start, wait, pause := time.Now(), firstWait, 500*time.Microsecond
	for {
		limit, cancel := context.WithTimeout(ctx, wait)
		err := try(limit)
		cancel()
		if err == nil {
			return nil
		}
		if err := lasting(err); err != nil {
			return err
		}
		if errors.Is(err, context.DeadlineExceeded) {
			err, wait = nats.ErrTimeout, min(2*wait, patience/4)
		}
		if time.Since(start) > patience {
			return unavailable(err)
		}
		select {
		case <-ctx.Done():
			return unavailable(ctx.Err())
		case <-time.After(pause/2 + mathrand.N(pause)):
			pause = min(2*pause, 200*time.Millisecond)
		}
	}
}

// connected keeps messages out of the buffer that a client sends when it has reconnected, however late that is.
func (l *link) connected() error {
	switch l.nc.Status() {
	case nats.CONNECTED:
		return nil
	case nats.CLOSED:
		return nats.ErrConnectionClosed
	}
	return nats.ErrDisconnected
}

func (l *link) request(ctx context.Context, m *nats.Msg) (*nats.Msg, error) {
	if err := l.connected(); err != nil {
		return nil, err
	}
	return l.nc.RequestMsgWithContext(ctx, m)
}

// A message is one in the stream. It is zero if its subject has none.
type message struct {
	Seq  uint64    `json:"seq"`
	Data []byte    `json:"data"`
	Time time.Time `json:"time"`
}

// ask makes a request whose answer is JSON. That has a message if one was asked for, and a sequence if one was stored.
func (l *link) ask(ctx context.Context, m *nats.Msg) (found message, seq uint64, err error) {
	reply, err := l.request(ctx, m)
	if err != nil {
		return found, 0, err
	}
	var answer struct {
		Error   *jetstream.APIError `json:"error"`
		Message message             `json:"message"`
		Seq     uint64              `json:"seq"`
	}
	switch err := json.Unmarshal(reply.Data, &answer); {
	case err != nil:
		return found, 0, fmt.Errorf("reading the server's answer: %w", err)
	case answer.Error != nil:
		return found, 0, answer.Error
	case answer.Seq == 0 && answer.Message.Seq == 0:
		return found, 0, jetstream.ErrInvalidJSAck
	}
	return answer.Message, answer.Seq, nil
}

// fromLeader gets a subject's message from a server that takes itself for the leader. One that is cut off does so for up to 20 s.
func (l *link) fromLeader(ctx context.Context, subject string) (message, error) {
	request := fmt.Appendf(nil, `{"last_by_subj":%q}`, subject)
	m, _, err := l.ask(ctx, &nats.Msg{Subject: jetstream.DefaultAPIPrefix + "STREAM.MSG.GET." + l.stream, Data: request})
	if codeOf(err) == jetstream.JSErrCodeMessageNotFound {
		return message{}, nil
	}
	return m, err
}

// fromAny gets a subject's message from any replica, however far behind. It finds none if a mirror of the stream answers.
func (l *link) fromAny(ctx context.Context, subject string) (message, error) {
	reply, err := l.request(ctx, &nats.Msg{Subject: jetstream.DefaultAPIPrefix + "DIRECT.GET." + l.stream + "." + subject})
	if err != nil || reply.Header.Get("Status") == "404" {
		return message{}, err
	}
	seq, err := strconv.ParseUint(reply.Header.Get(jetstream.SequenceHeader), 10, 64)
	if err != nil {
		return message{}, fmt.Errorf("the server answers %q", reply.Header.Get("Description"))
	}
	if reply.Header.Get(jetstream.StreamHeader) != l.stream {
		return message{}, nil
	}
	return message{Seq: seq, Data: reply.Data}, nil
}

// part gets one from any replica, or else from the leader. Requests go to a replica that has frozen
// until the cluster gives up on it, so after one has gone unanswered only the leader is asked for a while.
func (l *link) part(ctx context.Context, space spaceID, id uint64) (message, error) {
	subject := l.pageSubject(space, id)
	if silent := l.silent.Load(); silent == nil || time.Since(*silent) > time.Minute {
		start := time.Now()
		m, err := l.fromAny(ctx, subject)
		if m.Seq != 0 {
			return m, nil
		}
		if err != nil && time.Since(start) > firstWait/2 {
			l.silent.Store(&start)
		}
	}
	return l.fromLeader(ctx, subject)
}

// alone reports whether the host is connected to the stream's only server, whose answers cannot be stale.
func (l *link) alone() bool {
	return l.home != "" && l.nc.ConnectedServerName() == l.home && l.nc.ConnectedClusterName() == ""
}

// confirm fails with errMoved unless a space's head had a sequence at some moment of the call.
//
// The leader tests the condition, and the quorum that accepts the message proves that it was the leader.
// Until then it refuses all other conditions that are spelled the same. Wildcards in place of some of
// the padding give one subject many spellings, so that readers never block writers, and seldom each other.
func (l *link) confirm(ctx context.Context, space spaceID, seq uint64) error {
	subject := l.headSubject(space)
	if l.alone() {
		m, err := l.fromAny(ctx, subject)
		if err == nil && m.Seq == 0 { // which may be a mirror's word
			m, err = l.fromLeader(ctx, subject)
		}
		if err == nil && m.Seq != seq {
			return errMoved
		}
		return err
	}
	spelling, wild := []byte(subject), 1+mathrand.IntN(1<<padding-1)
	for i := range padding {
		if wild>>i&1 != 0 {
			spelling[len(spelling)-1-2*i] = '*'
		}
	}
	_, _, err := l.ask(ctx, &nats.Msg{Subject: l.stream + ".sync", Header: nats.Header{
		jetstream.ExpectedLastSubjSeqHeader:     {strconv.FormatUint(seq, 10)},
		jetstream.ExpectedLastSubjSeqSubjHeader: {string(spelling)},
	}})
	if codeOf(err) == jetstream.JSErrCodeStreamWrongLastSequence {
		return errMoved
	}
	return err
}

// replace publishes a head if the one before has a sequence, and with it all or none of some parts. It returns the new sequence.
func (l *link) replace(ctx context.Context, space spaceID, seq uint64, head []byte, parts []part) (uint64, error) {
	first := &nats.Msg{Subject: l.headSubject(space), Data: head, Header: nats.Header{
		jetstream.ExpectedLastSubjSeqHeader: {strconv.FormatUint(seq, 10)},
	}}
	if len(parts) == 0 {
		_, seq, err := l.ask(ctx, first)
		return seq, err
	}
	batch := []*nats.Msg{first}
	for _, p := range parts {
		m := &nats.Msg{Subject: l.pageSubject(space, p.id), Data: p.data, Header: nats.Header{}}
		if p.data == nil {
			m.Header.Set(jetstream.MsgTTLHeader, "1s")
		}
		batch = append(batch, m)
	}
	// Only the last gets an answer. If any has no room, then the largest has none, and says so.
	slices.SortStableFunc(batch, func(a, b *nats.Msg) int { return cmp.Compare(len(a.Data), len(b.Data)) })
	last, err := l.publishBatch(ctx, batch)
	if err != nil {
		return 0, err
	}
	return last - uint64(len(batch)-1-slices.Index(batch, first)), nil
}

// publishBatch returns the sequence of the last message. Those of the others lead up to it.
func (l *link) publishBatch(ctx context.Context, batch []*nats.Msg) (uint64, error) {
	if err := l.batches.acquire(ctx); err != nil {
		return 0, err
	}
	defer l.batches.release()
	if err := ctx.Err(); err != nil {
		return 0, err // a batch with no end would keep one of the server's places for 10 s
	}
	id, last := rand.Text(), batch[len(batch)-1]
	for i, m := range batch {
		m.Header.Set("Nats-Batch-Id", id)
		m.Header.Set("Nats-Batch-Sequence", strconv.Itoa(i+1))
		if m == last {
			break
		}
		if err := l.connected(); err != nil {
			return 0, err
		}
		if err := l.nc.PublishMsg(m); err != nil {
			return 0, err
		}
	}
	last.Header.Set("Nats-Batch-Commit", "1")
	_, seq, err := l.ask(ctx, last)
	return seq, err
}

// spaces lists those that had a head when it was called, and perhaps later ones.
func (l *link) spaces(ctx context.Context) (ids []spaceID, err error) {
	var least uint64
	if !l.alone() {
		if _, least, err = l.ask(ctx, &nats.Msg{Subject: l.stream + ".sync"}); err != nil {
			return nil, err
		}
	}
	stream, err := l.js.Stream(ctx, l.stream)
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(l.stream+".head.>"))
	if err != nil {
		return nil, err
	}
	if info.State.LastSeq < least {
		return nil, errors.New("the server that answers is behind")
	}
	for subject := range info.State.Subjects {
		ids = append(ids, spaceID(strings.Split(subject, ".")[2]))
	}
	return ids, nil
}
