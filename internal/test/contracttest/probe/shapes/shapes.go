// Package shapes has an exposed type whose name is also one of package probe.
package shapes

// Square has the name of probe.Square.
//
//cordon:expose
type Square struct{}
