//go:build unix && !linux

package wazero

// useSmallPages has nothing to do where a system makes huge pages only of memory that is in use.
func useSmallPages([]byte) {}
