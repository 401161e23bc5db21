// Package json is the small plugin plus a round trip through encoding/json and a search with regexp.
package json

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

type message struct{ Text string }

var greeting = regexp.MustCompile(`hello [A-Z]+ #\d+`)

// Greet returns the length of a greeting.
func Greet(n int) int {
	data, err := json.Marshal(message{fmt.Sprintf("hello %s #%d", strings.ToUpper("world"), n)})
	var m message
	if err != nil || json.Unmarshal(data, &m) != nil {
		return -1
	}
	return len(greeting.FindString(m.Text))
}
