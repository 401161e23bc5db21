//go:build unix && !linux

package engine

// useSmallPages has nothing to do where a system makes huge pages only of memory that is in use.
func useSmallPages([]byte) {}
