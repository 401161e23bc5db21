// Package probe uses all of typelib. Tests run it both natively and in the sandbox.
package probe

import (
	"errors"
	"strconv"
	"strings"
	"sync"

	_ "github.com/cordon/cordon/internal/test/contracttest/probe/shapes" // for its Square
	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/kernel/typelib"
)

// Shape is what some of the exposed types implement.
type Shape interface{ Area() int }

// Square has members of every sort.
//
//cordon:expose
type Square struct {
	sync.Mutex
	Side   int `unit:"cm" json:"side,omitempty"`
	Inner  Shape
	Data   []byte
	Hidden hidden
	secret int
}

func (s *Square) Area() int { return s.Side*s.Side + s.private() }

func (s *Square) private() int { return s.secret }

func (s *Square) Grow(label string, by ...int) (string, error) {
	for _, n := range by {
		s.Side += n
	}
	return label, nil
}

func (s *Square) First() byte { return s.Data[0] }

// Line is no struct.
//
//cordon:expose
type Line int

func (l Line) Area() int { return int(l) }

type hidden struct{ N int }

func (hidden) Area() int { return 0 }

func show(v any) string {
	switch v := v.(type) {
	case nil:
		return "nil"
	case int:
		return strconv.Itoa(v)
	case string:
		return v
	case []any:
		var parts []string
		for _, x := range v {
			parts = append(parts, show(x))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case interface{ String() string }:
		return v.String()
	}
	return "other"
}

// Transcript returns a line for each thing that it tries.
func Transcript() (lines []string) {
	say := func(words ...string) { lines = append(lines, strings.Join(words, " ")) }
	note := func(v any, err error) {
		if err != nil {
			v = err.Error()
		}
		say(show(v))
	}
	for _, t := range typelib.Types() {
		say("type", t.String(), t.Name())
		for _, f := range t.Fields() {
			say("field", f.Name, f.Type, "<"+f.Tag.Get("unit")+">")
		}
		for _, m := range t.Methods() {
			say("method", m.Name, "("+strings.Join(m.Params, ",")+")", "("+strings.Join(m.Results, ",")+")")
		}
	}
	for _, t := range typelib.Implementing[Shape]() {
		say("shape", t.Name(), show(t.New().(Shape).Area()))
	}
	note(typelib.Find("Line"))
	note(typelib.Find("hidden"))
	_, err := typelib.Find("Square")
	say("ambiguous", strconv.FormatBool(errors.Is(err, typelib.ErrAmbiguous)))
	note(typelib.Find("shapes.Square"))
	note(typelib.Of(Line(1)))
	note(typelib.Of(nil))

	t, _ := typelib.Find("probe.Square")
	s := t.New()
	note("set", typelib.Set(s, "Side", 3))
	note("set", typelib.Set(s, "Side", int64(3)))
	note("set", typelib.Set(s, "Side", nil))
	note("set", typelib.Set(s, "Inner", Line(2)))
	note("set", typelib.Set(s, "Inner", 2))
	note("set", typelib.Set(s, "Inner", nil))
	note("set", typelib.Set(s, "secret", 1))
	note("set", typelib.Set(Square{}, "Side", 1))
	note(typelib.Get(s, "Side"))
	note(typelib.Get(s, "Inner"))
	note(typelib.Get(Square{Side: 8}, "Side"))
	note(typelib.Get((*Square)(nil), "Side"))
	inner, _ := typelib.Get(s, "Hidden")
	note(typelib.Get(inner, "N"))

	note(typelib.Call(s, "Grow", "grown", []int{1, 2}))
	note(typelib.Call(s, "Area"))
	note(typelib.Call(Line(7), "Area"))
	note(typelib.Call(new(Line), "Area"))
	note(typelib.Call(Square{}, "Area"))
	note(typelib.Call(s, "Grow"))
	note(typelib.Call(s, "Grow", "x", 1))
	note(typelib.Call(s, "Lock"))
	note(typelib.Call(s, "private"))
	note(typelib.Call(s, "First"))
	return lines
}

// Goroutines returns the ids of the caller, of a new goroutine, and of the caller again.
func Goroutines() [3]int {
	first, other := kernel.GoroutineID(), make(chan int)
	go func() { other <- kernel.GoroutineID() }()
	return [3]int{first, <-other, kernel.GoroutineID()}
}
