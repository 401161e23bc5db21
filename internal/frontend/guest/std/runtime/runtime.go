// Package runtime stands in for Go's in a kernel.
package runtime
