package jetstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	formatKey = "cordon.store.format"
	format    = "1"
	// leastLevel is the level of JetStream's API in NATS 2.15. Atomic batches came with 2.12.0,
	// but that can go on refusing a subject's right sequence, and so stall a space.
	leastLevel = 5
	// leastPayload has room for a part of a value, or a head, with its headers.
	leastPayload = 2 * partBytes
)

func streamConfig(name string, replicas int) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:               name,
		Description:        "The data of Cordon's plugins",
		Subjects:           []string{name + ".head.>", name + ".page.>", name + ".sync"},
		Metadata:           map[string]string{formatKey: format},
		Storage:            jetstream.FileStorage,
		Replicas:           replicas,
		MaxMsgsPerSubject:  1,
		Discard:            jetstream.DiscardNew,
		DenyDelete:         true,
		DenyPurge:          true,
		AllowDirect:        true,
		AllowMsgTTL:        true,
		AllowAtomicPublish: true,
	}
}

// A refusal is why the servers or the stream will not do, with the remedy.
type refusal string

func (r refusal) Error() string { return string(r) }

// ensureStream finds the stream or makes it, and checks it.
func ensureStream(ctx context.Context, js jetstream.JetStream, o options) (info *jetstream.StreamInfo, err error) {
	err = persist(ctx, func(ctx context.Context) error {
		account, err := js.AccountInfo(ctx)
		if errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) {
			return refusal("JetStream is not enabled; enable it on the servers, and for this account")
		} else if err != nil {
			return err
		}
		if err := checkServer(account.API.Level, js.Conn().MaxPayload()); err != nil {
			return err
		}
		stream, err := js.Stream(ctx, o.stream)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			if err = createStream(ctx, js, o); err == nil {
				stream, err = js.Stream(ctx, o.stream) // which also says where it is
			}
		}
		if err != nil {
			return err
		}
		info = stream.CachedInfo()
		return checkStream(info, o)
	})
	return info, err
}

func checkServer(level int, payload int64) error {
	switch {
	case level < leastLevel:
		return refusal("the server is too old for the store's atomic batches; upgrade all servers to NATS 2.15 or later")
	case payload < leastPayload:
		return refusal(fmt.Sprintf("the server takes messages of %d bytes; set its max_payload to %d at least", payload, leastPayload))
	}
	return nil
}

// createStream lets JetStream say whether it is a cluster, since the server at hand may be only a leaf of one.
func createStream(ctx context.Context, js jetstream.JetStream, o options) error {
	replicas := cmp.Or(o.replicas, 3)
	config := streamConfig(o.stream, replicas)
	// A host knows a head by its sequence, so none may be one that an earlier stream of this name has had.
	config.FirstSeq = uint64(time.Now().UnixMicro())
	_, err := js.CreateStream(ctx, config)
	if codeOf(err) == codeNotClustered && o.replicas == 0 {
		config.Replicas = 1
		_, err = js.CreateStream(ctx, config)
	}
	switch codeOf(err) {
	case codeNotClustered, codeNoPeers:
		return refusal(fmt.Sprintf("there is no place for %d replicas (%v); start as many servers, or ask for fewer with WithReplicas", replicas, err))
	case codeOverlap:
		return refusal("another stream has its subjects; narrow those, or choose another name with WithStream")
	}
	return err
}

func checkStream(info *jetstream.StreamInfo, o options) error {
	c, want := info.Config, streamConfig(o.stream, cmp.Or(o.replicas, 1))
	switch found := c.Metadata[formatKey]; found {
	case format:
	case "":
		return refusal("the stream is not a store of Cordon's; choose another with WithStream")
	default:
		return refusal(fmt.Sprintf("the store has format %q, and this host knows %s; upgrade the host", found, format))
	}
	if o.replicas == 0 && info.Cluster != nil && info.Cluster.Name != "" {
		want.Replicas = 3
	}
	var remedies []string
	need := func(ok bool, remedy string) {
		if !ok {
			remedies = append(remedies, remedy)
		}
	}
	need(c.Replicas >= want.Replicas, fmt.Sprintf("num_replicas to %d (or accept fewer with WithReplicas)", want.Replicas))
	need(slices.Equal(slices.Sorted(slices.Values(c.Subjects)), want.Subjects), "subjects to "+strings.Join(want.Subjects, " "))
	need(c.Storage == jetstream.FileStorage, "storage to file")
	need(c.PersistMode == jetstream.DefaultPersistMode, "persist_mode to default")
	need(c.Retention == jetstream.LimitsPolicy, "retention to limits")
	need(c.MaxAge == 0, "max_age to 0")
	need(c.MaxMsgs <= 0, "max_msgs to -1")
	need(c.MaxMsgsPerSubject == 1, "max_msgs_per_subject to 1")
	need(c.MaxMsgSize <= 0 || c.MaxMsgSize >= leastPayload, "max_msg_size to -1")
	need(c.Discard == jetstream.DiscardNew, "discard to new")
	need(!c.DiscardNewPerSubject, "discard_new_per_subject to false")
	need(c.SubjectDeleteMarkerTTL == 0, "subject_delete_marker_ttl to 0")
	need(c.SubjectTransform == nil && len(c.Sources) == 0, "sources and subject_transform to none")
	need(!c.NoAck, "no_ack to false")
	need(!c.Sealed, "sealed to false")
	need(c.AllowDirect, "allow_direct to true")
	need(c.AllowMsgTTL, "allow_msg_ttl to true")
	need(c.AllowAtomicPublish, "allow_atomic to true")
	if len(remedies) > 0 {
		return refusal("the stream's settings are unsafe; set " + strings.Join(remedies, ", "))
	}
	return nil
}
