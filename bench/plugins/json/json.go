// Package json is the small plugin plus a round trip through encoding/json.
package json

import (
	"encoding/json"
	"fmt"
	"strings"
)

type message struct{ Text string }

// Greet returns the length of a greeting.
func Greet(n int) int {
	data, err := json.Marshal(message{fmt.Sprintf("hello %s #%d", strings.ToUpper("world"), n)})
	var m message
	if err != nil || json.Unmarshal(data, &m) != nil {
		return -1
	}
	return len(m.Text)
}
