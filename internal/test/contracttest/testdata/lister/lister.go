// Package lister exposes a method that needs a capability, and never uses typelib.Call.
package lister

import "github.com/cordon/cordon/kernel/typelib"

//cordon:expose
type Loud struct{}

func (Loud) Shout() { println("hello") }

func Methods() int { return len(typelib.Types()[0].Methods()) }
