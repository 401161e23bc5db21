// Package native joins kernel to kerneltest when a plugin runs outside the sandbox.
package native

// ServiceKey is the key under which a context holds the service T.
type ServiceKey[T any] struct{}
