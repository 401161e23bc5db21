package httpwire

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
)

func sameHeader(a, b http.Header) bool { return maps.EqualFunc(a, b, slices.Equal) }

// edit changes a header as a handler might, among so many names.
func edit(random *rand.Rand, h http.Header, names int) {
	for range random.IntN(names) {
		name, value := fmt.Sprint("X-", random.IntN(names)), []string{"", "a", "b"}[random.IntN(3)]
		switch values := h[name]; random.IntN(6) {
		case 0:
			delete(h, name)
		case 1:
			h[name] = nil
		case 2:
			h[name] = []string{value}
		case 3:
			if len(values) > 0 {
				values[0] = value
			}
		default:
			h[name] = append(values, value)
		}
	}
}

func TestChangesMakeOneHeaderOfAnother(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		h, names := http.Header{}, 1+random.IntN(100) // on both sides of the size that gets an index
		edit(random, h, names)
		old := Flatten(h)
		other := Build(old)
		if !sameHeader(other, h) || len(Changes(old, h)) > 0 {
			t.Fatalf("%v came back as %v, with the changes %v", h, other, Changes(old, h))
		}
		edit(random, h, names)
		changes := Changes(old, h)
		for _, f := range changes {
			was, had := other[f.Name]
			if is, has := h[f.Name]; had == has && slices.Equal(was, is) {
				t.Fatalf("%s was sent, and had not changed", f.Name)
			}
		}
		if Apply(other, changes); !sameHeader(other, h) {
			t.Fatalf("got %v, want %v", other, h)
		}
	}
}

func TestMirrorsStayInStep(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		headers, mirrors, names := [2]http.Header{{}, {}}, [2]Mirror{}, 1+random.IntN(60)
		for range 20 {
			from := random.IntN(2)
			edit(random, headers[from], names)
			mirrors[1-from].Receive(headers[1-from], mirrors[from].Send(headers[from]))
			if !sameHeader(headers[0], headers[1]) {
				t.Fatalf("%v is not %v", headers[0], headers[1])
			}
			if echo := mirrors[1-from].Send(headers[1-from]); len(echo) > 0 {
				t.Fatalf("%v was sent back", echo)
			}
		}
	}
}

func TestApplyTakesAnyFields(t *testing.T) {
	h := http.Header{"A": {"old"}, "D": {"old"}}
	Apply(h, []Field{{Add, "A", "1"}, {Add, "A", "2"}, {Add, "B", "3"}, {Blank, "C", "x"}, {Add, "C", "4"}, {Delete, "D", ""}, {Delete, "E", ""}})
	h["A"] = append(h["A"], "more") // which must not reach the values of B
	if want := (http.Header{"A": {"1", "2", "more"}, "B": {"3"}, "C": nil}); !sameHeader(h, want) {
		t.Errorf("got %v", h)
	}
}

func TestOutcomes(t *testing.T) {
	for k := Kind(0); known(k) != nil; k++ {
		if o := OutcomeOf(known(k)); !errors.Is(o.Err(), known(k)) {
			t.Errorf("%v came back as %v", known(k), o.Err())
		}
	}
	if o := OutcomeOf(fmt.Errorf("private: %w", io.EOF)); o != (Outcome{Kind: Other}) {
		t.Errorf("an error that only wraps the end became %v", o)
	}
	if o := OutcomeOf(fmt.Errorf("%w", &http.MaxBytesError{Limit: 7})); o != (Outcome{Kind: TooLarge, Limit: 7}) {
		t.Errorf("got %v", o)
	}
	for k := range 256 {
		if o := (Outcome{Kind: Kind(k)}); (o.Err() == nil) != (o.Kind == OK) {
			t.Errorf("the kind %d is %v", k, o.Err())
		}
	}
}
