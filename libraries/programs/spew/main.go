// Dumping values, with their unexported fields and methods.
package main

import (
	"errors"
	"math/big"
	"net/url"
	"os"
	"time"

	"github.com/davecgh/go-spew/spew"
)

type node struct {
	name  string
	next  *node
	data  []byte
	wait  time.Duration
	err   error
	link  *url.URL
	attrs map[string]any
}

func main() {
	link, _ := url.Parse("https://me:pw@example.com/a?b=c")
	n := &node{name: "a", data: []byte("bytes"), wait: time.Second, err: errors.New("e"), link: link, attrs: map[string]any{"n": big.NewInt(7), "f": 1.5}}
	n.next = n
	config := spew.ConfigState{Indent: " ", SortKeys: true, DisablePointerAddresses: true, DisableCapacities: true}
	config.Fdump(os.Stdout, n)
	config.DisableMethods = true
	config.Fdump(os.Stdout, n)
}
