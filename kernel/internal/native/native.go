// Package native joins kernel to kerneltest when a plugin runs outside the sandbox.
package native

// ServiceKey is the key under which a context holds the service T.
type ServiceKey[T any] struct{}

// MountKey is the key under which a context holds the directory of the mount with that name.
type MountKey string

// TransportKey is the key under which a context holds the http.RoundTripper that answers requests.
type TransportKey struct{}

// CallerKey is the key under which a context holds the name of the plugin that is calling.
type CallerKey struct{}
