//go:build !v2

package plugin

const tellsRemaining = false
