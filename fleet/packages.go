package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// chunkBytes is the object store's own default.
const chunkBytes = 128 << 10

// fenceKey is no plugin's. It is written only to learn whether the write is accepted.
const fenceKey = "fence"

func (f *Fleet) objects(ctx context.Context, ask asker) (store jetstream.ObjectStore, err error) {
	err = ask(ctx, func(ctx context.Context) error {
		store, err = f.js.ObjectStore(ctx, f.bucket(packagesPart))
		return err
	})
	return store, err
}

// upload stores a package. A record must name it already, or collect could take it.
//
// It writes the chunks itself, each after the last was acknowledged. The store's Put waits without end for one that
// was dropped in an election, and repeats one that nobody took with the bytes of another, and yet succeeds.
func (f *Fleet) upload(ctx context.Context, v *version, pkg []byte) error {
	if _, err := f.objects(ctx, f.retry); err != nil {
		return err
	}
	digest := sha256.New()
	info := jetstream.ObjectInfo{Bucket: f.bucket(packagesPart), NUID: v.Upload, Size: uint64(len(pkg))}
	info.Name, info.Opts = v.object(), &jetstream.ObjectMetaOptions{ChunkSize: chunkBytes}
	var messages []*nats.Msg
	for chunk := range slices.Chunk(pkg, chunkBytes) {
		digest.Write(chunk)
		messages = append(messages, &nats.Msg{Subject: f.subject(packagesPart, "C."+info.NUID), Data: chunk})
	}
	info.Chunks, info.Digest = uint32(len(messages)), jetstream.GetObjectDigestValue(digest)
	meta, err := json.Marshal(info)
	if err != nil {
		return err
	}
	messages = append(messages, &nats.Msg{Subject: f.subject(packagesPart, "M."+base64.URLEncoding.EncodeToString([]byte(info.Name))), Data: meta})
	for i, m := range messages {
		// JetStream drops a repetition of the id, so a lost answer doubles nothing.
		if err := f.retry(ctx, func(ctx context.Context) error {
			_, err := f.js.PublishMsg(ctx, m, jetstream.WithMsgID(fmt.Sprint(info.NUID, ".", i)))
			return err
		}); err != nil {
			return fmt.Errorf("storing the package: %w", err)
		}
	}
	return nil
}

// download reads a version's package, and no more bytes than the record promised.
//
// It reads the chunks itself. The store's Get follows links without bound, and needs a consumer,
// which may sit on a replica that lacks them.
func (f *Fleet) download(ctx context.Context, v *version) ([]byte, error) {
	const remedy = "push it again"
	store, err := f.objects(ctx, f.try)
	if err != nil {
		return nil, err
	}
	var info *jetstream.ObjectInfo
	err = f.try(ctx, func(ctx context.Context) (err error) {
		info, err = store.GetInfo(ctx, v.object())
		return err
	})
	switch {
	case errors.Is(err, jetstream.ErrObjectNotFound), errors.Is(err, jetstream.ErrBadObjectMeta):
		return nil, fmt.Errorf("the package %.12s is missing from the object store; %s", v.Hash, remedy)
	case err != nil:
		return nil, err
	case info.Size != uint64(v.Size):
		return nil, fmt.Errorf("the package %.12s has %d bytes in the object store, and should have %d; %s", v.Hash, info.Size, v.Size, remedy)
	}
	chunks, err := f.open(ctx, f.try, packagesPart)
	if err != nil {
		return nil, err
	}
	pkg := make([]byte, 0, v.Size)
	err = chunks.scan(ctx, f.subject(packagesPart, "C."+info.NUID), 0, func(m *jetstream.RawStreamMsg) bool {
		pkg = append(pkg, m.Data[:min(len(m.Data), v.Size-len(pkg))]...)
		return len(m.Data) > 0 && len(pkg) < v.Size
	})
	if err == nil && hashOf(pkg) != v.Hash {
		err = fmt.Errorf("the package %.12s in the object store does not have that hash; %s", v.Hash, remedy)
	}
	if err != nil {
		return nil, err
	}
	return pkg, nil
}

// collect deletes the packages that no record names, and what dead pushes left half stored.
//
// It lists the store before it reads the records. An object is named before it is stored, so one
// that is listed and then not named is dead for good, whatever other pushes are doing.
func (f *Fleet) collect(ctx context.Context) error {
	stream, err := f.open(ctx, f.retry, packagesPart)
	if err != nil {
		return err
	}
	listing, err := stream.subjects(ctx)
	if err != nil {
		return err
	}
	named, uploading, err := f.namedObjects(ctx)
	if err != nil {
		return err
	}
	store, err := f.objects(ctx, f.retry)
	if err != nil {
		return err
	}
	purge := func(subject string) error {
		return f.retry(ctx, func(ctx context.Context) error { return stream.Purge(ctx, jetstream.WithPurgeSubject(subject)) })
	}
	// chunksOf returns the subject of an object's chunks, or nothing.
	chunksOf := func(object string) (subject string, err error) {
		err = f.retry(ctx, func(ctx context.Context) error {
			info, err := store.GetInfo(ctx, object)
			if err == nil && !strings.ContainsAny(info.NUID, "*>. ") {
				subject = f.subject(packagesPart, "C."+info.NUID)
			}
			if errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrBadObjectMeta) {
				return nil
			}
			return err
		})
		return subject, err
	}

	chunks, kept := map[string]bool{}, 0
	var dead []string // subjects
	for subject := range listing {
		encoded, isObject := strings.CutPrefix(subject, f.subject(packagesPart, "M."))
		object, _ := base64.URLEncoding.DecodeString(encoded)
		switch {
		case !isObject:
			chunks[subject] = true
		case named[string(object)]:
			kept++
		default:
			own, err := chunksOf(string(object))
			if err != nil && len(object) > 0 {
				return err
			}
			dead = append(dead, own, subject)
		}
	}
	for _, subject := range dead {
		if delete(chunks, subject); subject != "" {
			if err := purge(subject); err != nil {
				return err
			}
		}
	}
	// Chunks come before their object, so spare ones are only known to be dead while nothing is being stored.
	if len(chunks) <= kept || uploading {
		return nil
	}
	for object := range named {
		own, err := chunksOf(object)
		if err != nil {
			return err
		}
		delete(chunks, own)
	}
	for subject := range chunks {
		if err := purge(subject); err != nil {
			return err
		}
	}
	return nil
}

// namedObjects returns those that any record names, and whether one may be on its way. It fails if a record cannot be read.
func (f *Fleet) namedObjects(ctx context.Context) (named map[string]bool, uploading bool, err error) {
	v, err := f.open(ctx, f.retry, pluginsPart)
	if err != nil {
		return nil, false, err
	}
	named = map[string]bool{}
	var unreadable error
	visit := func(_ string, r *record, err error) {
		if err != nil {
			unreadable = err
			return
		}
		for _, version := range r.versions() {
			named[version.object()] = true
		}
		uploading = uploading || r.onTrial() && len(r.Trial.Canaries) == 0
	}
	// A leader that is cut off answers reads for a while. So a quorum must confirm that no record is later than those read.
	var cursor uint64
	for range 10 {
		if cursor, err = f.scanRecords(ctx, v, cursor, visit); err != nil || unreadable != nil {
			break
		}
		err = f.retry(ctx, func(ctx context.Context) error {
			_, err := f.js.Publish(ctx, f.subject(pluginsPart, fenceKey), nil, jetstream.WithExpectLastSequence(max(cursor, v.info.State.LastSeq)))
			return err
		})
		if !isConflict(err) {
			break
		}
	}
	return named, uploading, errors.Join(err, unreadable)
}
