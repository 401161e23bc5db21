package rand

import "internal/chacha8rand"

func runtime_rand() uint64 { return chacha8rand.Shared() }
