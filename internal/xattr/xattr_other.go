//go:build !linux

package xattr

func copyAll(_, _ int) error { return nil }
