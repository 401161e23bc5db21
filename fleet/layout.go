package fleet

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cordon/cordon/fleet/internal/plain"
)

// format is that of every record which this release writes, and the latest that it reads.
const format = 1

// A part is one of a fleet's buckets or streams. docs/fleet.md gives their contents.
type part string

const (
	pluginsPart   part = "plugins"
	hostsPart     part = "hosts"
	usagePart     part = "usage"
	packagesPart  part = "packages"
	broadcastPart part = "broadcast"
	queuePart     part = "queue"
	deadPart      part = "dead"
)

func (f *Fleet) bucket(p part) string { return "cordon_" + f.name + "_" + string(p) }

func (f *Fleet) streamName(p part) string {
	switch p {
	case pluginsPart, hostsPart, usagePart:
		return "KV_" + f.bucket(p)
	case packagesPart:
		return "OBJ_" + f.bucket(p)
	}
	return f.bucket(p)
}

// subject returns that of a key, or of whatever else a part holds.
func (f *Fleet) subject(p part, rest string) string {
	switch p {
	case pluginsPart, hostsPart, usagePart:
		return "$KV." + f.bucket(p) + "." + rest
	case packagesPart:
		return "$O." + f.bucket(p) + "." + rest
	}
	return "cordon." + f.name + "." + string(p) + "." + rest
}

// changedSubjects is where JetStream announces each write of a plugin's record. It only wakes hosts.
func (f *Fleet) changedSubjects() string { return "cordon." + f.name + ".changed.>" }

// keyOf turns any name into one token of a subject.
func keyOf(name string) string { return base64.RawURLEncoding.EncodeToString([]byte(name)) }

// nameOf is the inverse of keyOf. It is false for what is no name's key.
func nameOf(key string) (string, bool) {
	name, err := base64.RawURLEncoding.Strict().DecodeString(key)
	return string(name), err == nil && checkName("plugin", string(name)) == nil
}

// checkName admits what Cordon does for a plugin.
func checkName(of, name string) error {
	if name == "" || len(name) > 256 || plain.Text(name) != name {
		return errorf(ErrInvalid, "%.60q is not a %s's name; use 1 to 256 bytes of printable text", name, of)
	}
	return nil
}

// A Layout says how [Fleet.Create] makes a fleet. Its zero value is the default.
type Layout struct {
	// Replicas is how many servers keep each bucket and stream. The default is 3 in a cluster, and 1 on a lone server.
	Replicas int
	// HostTimeout is how long a silent host counts as alive, and keeps an event that it took.
	// A trial outlasts a dead push by twice that. The default is 15 s, and the least 1 s.
	HostTimeout time.Duration
}

const defaultHostTimeout = 15 * time.Second

// errNotClustered is a lone server's answer to a request for replicas.
var errNotClustered = &jetstream.APIError{ErrorCode: 10074}

// Create makes those of the fleet's buckets and streams that are missing. The others keep their data and their limits.
func (f *Fleet) Create(ctx context.Context, l Layout) error {
	switch {
	case l.Replicas < 0 || l.Replicas > 5:
		return errorf(ErrInvalid, "a fleet cannot have %d replicas; use 1 to 5", l.Replicas)
	case l.HostTimeout != 0 && l.HostTimeout < time.Second:
		return errorf(ErrInvalid, "a fleet cannot have a host timeout of %v; use 1s or more", l.HostTimeout)
	}
	for _, p := range []part{packagesPart, hostsPart, usagePart, broadcastPart, queuePart, deadPart, pluginsPart} {
		err := f.retry(ctx, func(ctx context.Context) error { return f.ensure(ctx, p, l) })
		if _, answered := errors.AsType[*jetstream.APIError](err); answered {
			return fmt.Errorf("creating %s: %w; check the account's limits, and that as many servers run as there are to be replicas", f.streamName(p), err)
		} else if err != nil {
			return fmt.Errorf("creating %s: %w", f.streamName(p), err)
		}
	}
	return nil
}

func (f *Fleet) ensure(ctx context.Context, p part, l Layout) error {
	s, err := f.js.Stream(ctx, f.streamName(p))
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		timeout := cmp.Or(l.HostTimeout, defaultHostTimeout)
		err = f.create(ctx, p, cmp.Or(l.Replicas, 3), timeout)
		if l.Replicas == 0 && errors.Is(err, errNotClustered) {
			err = f.create(ctx, p, 1, timeout)
		}
		if err == nil || errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			s, err = f.js.Stream(ctx, f.streamName(p))
		}
	}
	if err != nil {
		return err
	}
	// A bucket begins by letting any replica answer a read, however far behind it is.
	if config := s.CachedInfo().Config; config.AllowDirect {
		config.AllowDirect = false
		_, err = f.js.UpdateStream(ctx, config)
	}
	return err
}

func (f *Fleet) create(ctx context.Context, p part, replicas int, hostTimeout time.Duration) (err error) {
	events := jetstream.StreamConfig{
		Name: f.streamName(p), Subjects: []string{f.subject(p, ">")}, Replicas: replicas,
		MaxBytes: 256 << 20, Discard: jetstream.DiscardNew,
	}
	switch p {
	case pluginsPart:
		announce := &jetstream.RePublish{Source: f.subject(p, ">"), Destination: f.changedSubjects(), HeadersOnly: true}
		_, err = f.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: f.bucket(p), Replicas: replicas, MaxValueSize: maxRecord, RePublish: announce})
		return err
	case hostsPart:
		_, err = f.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: f.bucket(p), Replicas: replicas, MaxValueSize: maxRecord, TTL: hostTimeout})
		return err
	case usagePart:
		_, err = f.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: f.bucket(p), Replicas: replicas, MaxValueSize: maxRecord})
		return err
	case packagesPart:
		_, err = f.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: f.bucket(p), Replicas: replicas})
		return err
	case broadcastPart:
		events.MaxAge, events.Discard = time.Hour, jetstream.DiscardOld
	case queuePart:
		events.Retention = jetstream.WorkQueuePolicy
	}
	_, err = f.js.CreateStream(ctx, events)
	return err
}
