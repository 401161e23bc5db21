// Package compute needs no capability.
package compute

import (
	"errors"

	"github.com/cordon/cordon/kernel"
	"github.com/cordon/cordon/testdata/api"
)

var (
	count   int
	squares []int
)

func init() {
	for i := range 1000 {
		squares = append(squares, i*i)
	}
}

func Count() int {
	count++
	return count
}

func Square(i int) int { return squares[i] }

func Filter(e api.Event) bool { return e.Name == "hit" && e.Damage > 10 && e.Zone != 3 }

func Fib(n int) int {
	if n < 2 {
		return n
	}
	return Fib(n-1) + Fib(n-2)
}

func Sieve(n int) (primes int) {
	composite := make([]bool, n+1)
	for i := 2; i <= n; i++ {
		if !composite[i] {
			primes++
			for j := i * i; j <= n; j += i {
				composite[j] = true
			}
		}
	}
	return primes
}

func Spin() {
	for {
	}
}

func Recurse(n int) int {
	if n == 0 {
		return 0
	}
	return 1 + Recurse(n-1)
}

var kept [][]byte

// Allocate makes n blocks of 64 KiB, and keeps all of them or only the last.
func Allocate(n int, keep bool) {
	for range n {
		if !keep {
			kept = kept[:0]
		}
		kept = append(kept, make([]byte, 64<<10))
	}
}

func Fail(code, message string) (int, error) {
	if code == "" {
		return 1, errors.New(message)
	}
	return 1, &kernel.Error{Code: code, Message: message}
}

func Panic(message string) { panic(message) }

func Bytes(n int) []byte { return make([]byte, n) }

func Cycle() *api.Tree {
	t := &api.Tree{}
	t.Next = t
	return t
}

// Shared is small in the plugin, and has 2^levels nodes once it is copied.
func Shared(levels int) *api.Tree {
	var children []api.Tree
	for range levels {
		children = []api.Tree{{Children: children}, {Children: children}}
	}
	return &api.Tree{Children: children}
}

//cordon:extension north
type North struct{}

func (North) Side() string { return "north" }

func (North) Only() string { return "only" }

//cordon:extension south
type South struct{}

func (South) Side() string { return "south" }
