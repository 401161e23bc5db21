// Package zoov2 is a later release of the contract zoo, with more methods and fields.
//
//cordon:namespace zoo
package zoov2

import "time"

//go:generate go run github.com/cordon/cordon/cmd/cordon gen

// Point has a new field.
type Point struct{ Z, Y, X int32 }

// Profile has new fields, and the old ones in another order.
type Profile struct {
	Joined time.Time
	At     Point
	Scores map[string]int
	Badges []string
	Name   string
}

// Host has a new method, and a new minor version.
//
//cordon:service
//cordon:version 1.1
type Host interface {
	//cordon:capability zoo.profile HostStateRead
	Count() int

	//cordon:capability zoo.profile HostStateRead Allocates
	Promote(p Profile) Profile
}

// Promoter is what the host expects of a plugin.
//
//cordon:client
type Promoter interface {
	Promote(p Profile) Profile
}
