package slices

import "github.com/cordon/cordon/internal/guest/rt"

func overlaps[E any](a, b []E) bool { return rt.Overlap(a, b) }
