//go:build v2

package plugin

const version = "v2"
