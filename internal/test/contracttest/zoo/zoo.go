// Package zoo is a contract with every kind of method, and every type that crosses.
package zoo

import (
	"context"
	"time"
)

//go:generate go run github.com/cordon/cordon/cmd/cordon gen

// Named types of each kind.
type (
	Level   int8
	Name    string
	UUID    [16]byte
	Stamp   time.Time
	Tags    map[Name][]string
	History []time.Time
	// Tree and Forest recur through no struct.
	Tree   map[string]Tree
	Forest []map[int]Forest
)

// Point needs no adapter.
type Point struct{ X, Y int32 }

// Chain is recursive, and needs no adapter.
type Chain struct {
	N    int
	Next *Chain
}

// Node is recursive, and needs an adapter.
type Node struct {
	At    time.Time
	Next  *Node
	Named map[string]*Node
}

// Page is generic.
type Page[T any] struct{ Items map[int]T }

// Meta is embedded.
type Meta struct{ Labels map[string]string }

// Scalars holds each basic type.
type Scalars struct {
	Bool       bool
	Int        int
	Int8       int8
	Int16      int16
	Int32      int32
	Int64      int64
	Uint       uint
	Uint8      uint8
	Uint16     uint16
	Uint32     uint32
	Uint64     uint64
	Float32    float32
	Float64    float64
	Complex64  complex64
	Complex128 complex128
	String     string
}

// All holds every type that crosses.
type All struct {
	Meta
	Scalars  Scalars
	Level    Level
	Name     Name
	ID       UUID
	Bytes    []byte
	Grid     [][2]Point
	Optional **int
	Duration time.Duration
	Time     time.Time
	Stamp    Stamp
	Times    [2]*time.Time
	History  History
	Tags     Tags
	ByPoint  map[Point]map[bool]time.Time
	Tree     Tree
	Forest   Forest
	Chain    *Chain
	Node     *Node
	Page     Page[Page[string]]
	Inline   []struct{ Set map[UUID]struct{} }
}

// Profile gains a field in package zoov2.
type Profile struct {
	Name   string
	Scores map[string]int
	At     Point
}

// Host is what the host offers.
//
//cordon:service
type Host interface {
	//cordon:capability zoo.echo HostStateRead Allocates
	Echo(v All) All

	//cordon:capability zoo.echo HostStateRead Allocates
	Several(ctx context.Context, n int, prefix string, times ...time.Time) (string, int, []time.Time, error)

	//cordon:capability zoo.echo HostStateRead Allocates
	Fail(kind string) (time.Time, map[string]int, error)

	//cordon:capability zoo.profile HostStateRead Allocates
	//cordon:resource profile:{p.Name}
	//cordon:cost fixed=5000 calls=3
	Promote(p Profile) Profile

	//cordon:capability zoo.meet HostStateRead Concurrency
	//cordon:async
	Meet(ctx context.Context, n int) (int, error)

	//cordon:capability zoo.unused Network
	Unused()

	Pen(ctx context.Context, name string, since time.Time) Pen
}

// Pen is a sub-service.
//
//cordon:service
type Pen interface {
	Animal(ids ...int) Animal

	//cordon:capability zoo.pen.close HostStateWrite
	Close()
}

// Animal is a sub-service of a sub-service.
//
//cordon:service
type Animal interface {
	//cordon:capability zoo.animal.feed HostStateWrite Allocates
	//cordon:resource pen:{name}
	Feed(food map[string]int) (string, error)
}

// Keeper is what the host expects of the plugin.
//
//cordon:client keeper
type Keeper interface {
	Relay(v All) All
	Digest(v All) uint64
	Several(ctx context.Context, n int, times ...time.Time) (string, int, []time.Time, error)
	Inspect(kind string) (code, message string, matches, zero bool)
	Pass(kind string) error
	Feed(pen string, since time.Time, ids []int) (string, error)
	Meet(n int) int
	Cycle(kind string) *Node
	Count() int
}
