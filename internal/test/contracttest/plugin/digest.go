package plugin

import (
	"time"

	"github.com/cordon/cordon/internal/test/contracttest/zoo"
)

// Digest sums up what the plugin sees of the values that pass through adapters,
// since a round trip would hide two mistakes that cancel.
func (*Keeper) Digest(v zoo.All) uint64 {
	return mix(
		table(v.Labels, text, text),
		instant(v.Time), instant(time.Time(v.Stamp)), list(v.History, instant),
		list(v.Times[:], func(t *time.Time) uint64 { return optional(t, instant) }),
		table(v.Tags, func(n zoo.Name) uint64 { return text(string(n)) }, func(s []string) uint64 { return list(s, text) }),
		table(v.ByPoint, func(p zoo.Point) uint64 { return mix(uint64(p.X), uint64(p.Y)) },
			func(m map[bool]time.Time) uint64 { return mix(instant(m[false]), instant(m[true])) }),
		tree(v.Tree), optional(v.Node, node),
		uint64(v.Level), uint64(v.Duration), text(string(v.Bytes)), text(string(v.ID[:])),
	)
}

func mix(words ...uint64) (h uint64) {
	for _, w := range words {
		h = (h^h>>29)*0x9e3779b97f4a7c15 + w + 1
	}
	return h
}

func text(s string) uint64 {
	return list([]byte(s+"."), func(b byte) uint64 { return uint64(b) })
}

func instant(t time.Time) uint64 {
	zone, offset := t.Zone()
	return mix(uint64(t.Unix()), uint64(t.Nanosecond()), uint64(t.Hour()), uint64(offset), text(zone))
}

func tree(t zoo.Tree) uint64 { return table(t, text, tree) }

func node(n zoo.Node) uint64 {
	child := func(p *zoo.Node) uint64 { return optional(p, node) }
	return mix(instant(n.At), child(n.Next), table(n.Named, text, child))
}

func optional[T any](p *T, elem func(T) uint64) uint64 {
	if p == nil {
		return 0
	}
	return mix(elem(*p))
}

func list[T any](s []T, elem func(T) uint64) uint64 {
	if s == nil {
		return 0
	}
	h := uint64(1)
	for _, x := range s {
		h = mix(h, elem(x))
	}
	return h
}

func table[K comparable, V any](m map[K]V, key func(K) uint64, elem func(V) uint64) uint64 {
	if m == nil {
		return 0
	}
	h := uint64(1)
	for k, x := range m {
		h += mix(key(k), elem(x))
	}
	return h
}
