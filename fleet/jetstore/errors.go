package jetstore

import (
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon/bindings/store"
)

// ErrUnavailable says that JetStream gave no answer in time. A write is then whole or absent, and may yet be made.
var ErrUnavailable = errors.New("the store is unavailable")

var (
	// errMoved says that a head is not the latest, and that nothing was written over it.
	errMoved = errors.New("the space has changed")
	// errGone is no fault if the head that led to the page is no longer the latest.
	errGone = damaged("a page is missing or altered")
)

// The server's codes that the client has no name for.
const (
	codeAccountFull   jetstream.ErrorCode = 10002
	codeNoPeers       jetstream.ErrorCode = 10005
	codeServerFull    jetstream.ErrorCode = 10023
	codeTooLarge      jetstream.ErrorCode = 10054
	codeOverlap       jetstream.ErrorCode = 10065
	codeNotClustered  jetstream.ErrorCode = 10074
	codeStoreFailed   jetstream.ErrorCode = 10077
	codeSealed        jetstream.ErrorCode = 10109
	codeInProcess     jetstream.ErrorCode = 10164
	codeNoTTL         jetstream.ErrorCode = 10166
	codeNoBatches     jetstream.ErrorCode = 10174
	codeBatchTooLarge jetstream.ErrorCode = 10199
)

func codeOf(err error) jetstream.ErrorCode {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.ErrorCode
	}
	return 0
}

func damaged(what string) error {
	return fmt.Errorf("%w: %s; restore a backup", store.ErrDamaged, what)
}

func unavailable(cause error) error {
	return fmt.Errorf("%w: %w; check that this host reaches NATS, and that most of the stream's servers run", ErrUnavailable, cause)
}

// lasting words an error that trying again would not mend. It returns nil for any other.
func lasting(err error) error {
	if _, ok := errors.AsType[refusal](err); ok {
		return err
	}
	switch codeOf(err) {
	case codeAccountFull, codeServerFull, codeStoreFailed:
		return fmt.Errorf("%w: %w; give JetStream more room, or raise the limit of the account or the stream", store.ErrFull, err)
	case codeBatchTooLarge:
		return fmt.Errorf("%w; set the servers' max_batch_size to %d at least", err, batchMessages)
	case codeTooLarge, codeSealed, codeNoTTL, codeNoBatches:
		return fmt.Errorf("%w; undo the change to the stream's settings, which opening the store names", err)
	}
	switch {
	case errors.Is(err, nats.ErrMaxPayload):
		return fmt.Errorf("%w; raise the servers' max_payload", err)
	case errors.Is(err, nats.ErrConnectionClosed):
		return fmt.Errorf("%w: %w; connect with nats.MaxReconnects(-1), and close the store first", ErrUnavailable, err)
	case errors.Is(err, store.ErrDamaged), errors.Is(err, errMoved):
		return err
	}
	return nil
}
