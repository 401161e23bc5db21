// A Django-style template that calls methods and functions.
package main

import (
	"fmt"
	"time"

	"github.com/flosch/pongo2/v6"
)

type user struct {
	Name   string
	Joined time.Time
}

func (u *user) Greet(word string) string { return word + ", " + u.Name }

func main() {
	t := pongo2.Must(pongo2.FromString(`{% for u in users %}{{ forloop.Counter }} {{ u.Greet("Hi")|upper }} {{ u.Joined.Year }} {{ u.Joined|date:"Jan 2" }}
{% endfor %}{{ sum(1, 2, 3) }} {{ "<b>"|escape }} {% if 2 in numbers %}yes{% endif %}`))
	fmt.Println(t.Execute(pongo2.Context{
		"users":   []*user{{"Ada", time.Date(2020, 3, 4, 0, 0, 0, 0, time.UTC)}, {Name: "Bo"}},
		"numbers": []int{1, 2},
		"sum":     func(n ...int) int { return n[0] + n[1] + n[2] },
	}))
}
