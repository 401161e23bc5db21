// Package concurrent runs the programs of package runaway beside other calls.
//
//cordon:concurrent
package concurrent

import "github.com/cordon/cordon/internal/test/containtest/testdata/runaway"

var waiting int

func Run(name string) { runaway.Run(name) }

func Clean() bool { return runaway.Clean() }

// Wait never returns.
func Wait() {
	waiting++
	select {}
}

func Waiting() int { return waiting }
