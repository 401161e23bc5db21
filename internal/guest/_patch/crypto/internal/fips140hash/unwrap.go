package fips140hash

import "hash"

// Unwrap matters only in FIPS 140 mode.
func Unwrap(h hash.Hash) hash.Hash { return h }
