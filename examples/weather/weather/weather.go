// Package weather is the contract that the host and its plugins both import.
package weather

import "context"

//go:generate go run github.com/cordon/cordon/cmd/cordon gen

// API is what the host offers to plugins.
//
//cordon:service
type API interface {
	//cordon:capability weather.current.read HostStateRead
	CurrentCelsius(city string) int
}

// Scorer is what the host expects of a plugin.
//
//cordon:client
type Scorer interface {
	Score(ctx context.Context, city string) int
}
