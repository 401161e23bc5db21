// Package api is the contract between the root package's tests and their plugins.
package api

import (
	"context"
	"time"
)

type (
	Celsius float64
	Label   string
	Level   uint8
	UUID    [16]byte
)

// Scalars has every type that refers to no other.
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
	Celsius    Celsius
	Label      Label
	Level      Level
	Duration   time.Duration
}

type Point struct {
	X int8
	Y int64
}

// Everything has every way to put types together.
type Everything struct {
	Scalars
	Bytes    []byte
	ID       UUID
	Grid     [2][3]int16
	Flags    []bool
	Floats   []float32
	Words    []string
	Levels   []Level
	Rows     [][]uint32
	Points   []Point
	Empties  []struct{}
	Optional *int
	Twice    **string
	Counts   map[string]int
	Nested   map[Level]map[bool][]Label
	ByPoint  map[Point]*Point
	ByID     map[UUID]struct{}
	When     time.Time
	Times    []*time.Time
	Tree     *Tree
}

type Tree struct {
	Name     string
	Next     *Tree
	Children []Tree
}

type Event struct {
	Name         string
	Damage, Zone int
}

//cordon:service
type Mirror interface {
	//cordon:capability test.mirror Allocates
	Reflect(e Everything, rest ...string) (Everything, []string)
}

//cordon:service
type Store interface {
	//cordon:capability store.read HostStateRead Allocates
	Get(ctx context.Context, key string) (string, error)
	//cordon:capability store.read HostStateRead
	Size(key string) int
	//cordon:capability store.write HostStateWrite
	Put(ctx context.Context, key, value string) error
	//cordon:capability store.read HostStateRead Allocates
	Tree(t *Tree) *Tree
}

//cordon:service
type Remote interface {
	//cordon:capability remote.fetch Network
	//cordon:async
	Fetch(ctx context.Context, n int) (int, error)
}
