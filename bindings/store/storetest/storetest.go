// Package storetest checks that a back end keeps the contract of [store.Backend].
package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/cordon/cordon/bindings/store"
)

// A Subject says how to get the back end under test.
type Subject struct {
	// New returns one with no data. The suite closes it.
	New func(t *testing.T) store.Backend
	// Reopen returns one with the data of another, which has been closed. It is nil if data does not last.
	Reopen func(t *testing.T, closed store.Backend) store.Backend
}

// Run runs the suite, as subtests of t.
func Run(t *testing.T, s Subject) {
	for _, test := range []struct {
		name string
		run  func(*trial)
	}{
		{"agrees with a map", (*trial).agreesWithMap},
		{"keeps spaces apart", (*trial).keepsSpacesApart},
		{"takes the greatest sizes", (*trial).takesGreatestSizes},
		{"leaves nothing of a failure", (*trial).leavesNothing},
		{"isolates", (*trial).isolates},
		{"closes", (*trial).closes},
	} {
		t.Run(test.name, func(t *testing.T) {
			tr := &trial{t, s, s.New(t)}
			defer func() { tr.backend.Close() }()
			test.run(tr)
		})
	}
}

type changes = map[string][]byte

type trial struct {
	*testing.T
	subject Subject
	backend store.Backend
}

func (t *trial) check(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *trial) apply(space string, c changes) {
	t.Helper()
	t.check(t.backend.Update(t.Context(), space, func(store.Snapshot) (changes, error) { return c, nil }))
}

// reopen replaces the back end, if its data lasts.
func (t *trial) reopen() {
	if t.subject.Reopen != nil {
		t.check(t.backend.Close())
		t.backend = t.subject.Reopen(t.T, t.backend)
	}
}

// want compares a space with a map, from a key on.
func (t *trial) want(space, from string, want changes) {
	t.Helper()
	wantKeys := slices.DeleteFunc(slices.Sorted(maps.Keys(want)), func(key string) bool { return key < from })
	t.check(t.backend.View(t.Context(), space, func(s store.Snapshot) error {
		var keys []string
		for key, value := range s.Scan(from) {
			keys = append(keys, key)
			if got, found := s.Get(key); !found || !bytes.Equal(got, value) || !bytes.Equal(value, want[key]) {
				return fmt.Errorf("%.40q has %.40q in a scan and %.40q by itself, want %.40q", key, value, got, want[key])
			}
		}
		if !slices.Equal(keys, wantKeys) {
			return fmt.Errorf("space %.40q has %d keys from %q, want %d, in order", space, len(keys), from, len(wantKeys))
		}
		for range s.Scan(from) {
			break // it must stop when it is told to
		}
		if _, found := s.Get(from); from != "" && found != (want[from] != nil) {
			return fmt.Errorf("%q is found: %t", from, found)
		}
		return nil
	}))
}

func (t *trial) agreesWithMap() {
	r, model := rand.New(rand.NewPCG(1, 2)), changes{}
	key := func() string {
		b := make([]byte, 1+r.IntN(6))
		for i := range b {
			b[i] = "\x00a/\xff"[r.IntN(4)]
		}
		return string(b)
	}
	for round := range 60 {
		c := changes{}
		for range r.IntN(200) {
			c[key()] = bytes.Repeat([]byte{byte(round)}, r.IntN(1<<r.IntN(13)))
		}
		// It grows, and then shrinks to little.
		for _, key := range slices.Sorted(maps.Keys(model)) {
			if r.IntN(1000) < 5+round/40*250 {
				c[key] = nil
			}
		}
		maps.Copy(model, c)
		maps.DeleteFunc(model, func(_ string, value []byte) bool { return value == nil })
		t.apply("p", c)
		if round%6 == 0 {
			t.reopen()
		}
		t.want("p", key(), model)
	}
	t.want("p", "", model)
}

func (t *trial) keepsSpacesApart() {
	names := []string{"\x00", "A", "a", "a\x00", "a.b", "a/b", "ab", "b", "\xff", "\xff\xff"}
	for _, name := range names {
		t.apply(name, changes{"b": []byte(name), "\x00": {}, "\xff": {1}})
	}
	t.apply("gone", changes{"k": {1}})
	t.apply("gone", changes{"k": nil, "never": nil})
	t.reopen()
	for _, name := range names {
		t.want(name, "", changes{"b": []byte(name), "\x00": {}, "\xff": {1}})
	}
	t.want("gone", "k", nil)
	got, err := t.backend.Spaces(t.Context())
	t.check(err)
	if slices.Sort(got); !slices.Equal(got, names) {
		t.Errorf("the spaces are %q, want %q", got, names)
	}
}

func (t *trial) takesGreatestSizes() {
	space, c := strings.Repeat("s", 1<<10), changes{strings.Repeat("k", 8<<10): bytes.Repeat([]byte("v"), 9<<20)}
	t.apply(space, maps.Clone(c))
	t.reopen()
	t.want(space, "", c)
}

func (t *trial) leavesNothing() {
	failure := errors.New("the function's own error")
	t.apply("p", changes{"k": {1}})
	updateErr := t.backend.Update(t.Context(), "p", func(store.Snapshot) (changes, error) { return changes{"k": nil, "new": {2}}, failure })
	viewErr := t.backend.View(t.Context(), "p", func(store.Snapshot) error { return failure })
	if !errors.Is(updateErr, failure) || !errors.Is(viewErr, failure) {
		t.Errorf("got %v and %v", updateErr, viewErr)
	}
	t.want("p", "", changes{"k": {1}})
}

// isolates has writers raise two numbers together, among others that fail, while readers compare them.
func (t *trial) isolates() {
	const writers, each = 8, 25
	failure := errors.New("it gives up")
	read := func(s store.Snapshot) (int, error) {
		a, _ := s.Get("a")
		if z, _ := s.Get("z"); !bytes.Equal(a, z) {
			return 0, fmt.Errorf("a snapshot has both %s and %s", a, z)
		}
		return strconv.Atoi(string(a))
	}
	both := func(n int) changes { return changes{"a": []byte(strconv.Itoa(n)), "z": []byte(strconv.Itoa(n))} }
	step := func(fails bool) error {
		var written int
		err := t.backend.Update(t.Context(), "p", func(s store.Snapshot) (_ changes, err error) {
			if written, err = read(s); fails {
				return both(-1), failure
			}
			written++
			return both(written), err
		})
		if fails && errors.Is(err, failure) {
			return nil
		}
		return errors.Join(err, t.backend.View(t.Context(), "p", func(s store.Snapshot) error {
			if n, err := read(s); err != nil || n < written {
				return fmt.Errorf("after writing %d, a view has %d: %w", written, n, err)
			}
			return nil
		}))
	}
	t.apply("p", both(0))
	var all sync.WaitGroup
	for w := range 2 * writers {
		all.Go(func() {
			for range each {
				if err := step(w%2 == 0); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	t.reopen()
	t.want("p", "", both(writers*each))
}

func (t *trial) closes() {
	t.check(t.backend.Close())
	_, spacesErr := t.backend.Spaces(t.Context())
	for _, err := range []error{
		spacesErr,
		t.backend.View(t.Context(), "p", func(store.Snapshot) error { return nil }),
		t.backend.Update(t.Context(), "p", func(store.Snapshot) (changes, error) { return changes{"k": {}}, nil }),
	} {
		if !errors.Is(err, store.ErrClosed) {
			t.Errorf("after closing, got %v", err)
		}
	}
}
