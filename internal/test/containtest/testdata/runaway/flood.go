package runaway

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/cordon/cordon/internal/test/containtest/outside"
)

var floods = map[string]func(){
	"print-small":   forever(func() { println() }),
	"print-large":   func() { s := strings.Repeat("x", 1<<20); forever(func() { fmt.Print(s) })() },
	"host-calls":    forever(func() { host.Touch() }),
	"audit-events":  forever(func() { host.Record("https://user:password@example.com/?token=1") }),
	"audit-large":   func() { s := strings.Repeat("token=1 ", 1000); forever(func() { host.Record(s) })() },
	"audit-refusal": forever(func() { kept = host.Refuse() }),

	"argument-cyclic": func() { host.Tree(CyclicResult()) },
	"argument-deep":   func() { host.Tree(chain(100_000)) },
	"argument-shared": func() { host.Tree(SharedResult()) },
	"argument-texts":  func() { host.Texts(TextsResult()) },
	"argument-tree":   func() { t := branches(17); forever(func() { host.Tree(t) })() },
	"argument-small":  func() { s := slices.Repeat([]string{"ab"}, 100_000); forever(func() { host.Texts(s) })() },
	"argument-map": func() {
		m := map[int]int{}
		for i := range 200_000 {
			m[i] = i
		}
		forever(func() { host.Table(m) })()
	},
	"argument-echo": func() { m := table(50_000); forever(func() { m = host.Echo(m) })() },
	// Copying a deep value grows the stack of the host's goroutine that does it.
	"argument-stacks": func() {
		t := chain(990)
		forever(func() { go func() { host.Tree(t); select {} }(); runtime.Gosched() })()
	},
}

func chain(depth int) (n *outside.Node) {
	for range depth {
		n = &outside.Node{Left: n}
	}
	return n
}

func branches(depth int) (n *outside.Node) {
	for range depth {
		n = &outside.Node{Left: n, Right: n}
	}
	return n
}

func table(n int) map[string]int {
	m := map[string]int{}
	for i := range n {
		m[strconv.Itoa(i)] = i
	}
	return m
}

// The other exports misbehave in what they return.

func CyclicResult() *outside.Node {
	n := new(outside.Node)
	n.Left = n
	return n
}

func SharedResult() *outside.Node { return branches(64) }

func TextsResult() []string { return slices.Repeat([]string{strings.Repeat("x", 1<<20)}, 100_000) }

func EscapesResult() []string { return slices.Repeat([]string{strings.Repeat("\x00", 2<<20)}, 100) }

func EmptiesResult() [][]struct{} {
	return slices.Repeat([][]struct{}{make([]struct{}, 1<<20)}, 100_000)
}

func TablesResult() []map[string]int { return slices.Repeat([]map[string]int{table(50_000)}, 20) }
