// Package service holds the work of a web service: routing, rendering and checking tokens.
// It is a plugin as it stands. A workload panics if its own work goes wrong.
package service
