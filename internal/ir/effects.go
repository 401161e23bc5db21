package ir

import (
	"slices"
	"strings"
)

// Effects is a set of things that a binding may do.
type Effects uint32

// The effects.
const (
	CPU Effects = 1 << iota
	Allocates
	Time
	Random
	FileRead
	FileWrite
	Network
	HostStateRead
	HostStateWrite
	Concurrency
	Audit

	AllEffects = Audit<<1 - 1
)

var effectNames = []string{
	"Cpu", "Allocates", "Time", "Random", "FileRead", "FileWrite",
	"Network", "HostStateRead", "HostStateWrite", "Concurrency", "Audit",
}

// Names lists the effects in e.
func (e Effects) Names() []string {
	names := []string{}
	for i, name := range effectNames {
		if e&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func (e Effects) String() string { return strings.Join(e.Names(), "|") }

// ParseEffect returns the effect with the given name, in any case.
func ParseEffect(name string) (Effects, bool) {
	i := slices.IndexFunc(effectNames, func(s string) bool { return strings.EqualFold(s, name) })
	if i < 0 {
		return 0, false
	}
	return 1 << i, true
}
