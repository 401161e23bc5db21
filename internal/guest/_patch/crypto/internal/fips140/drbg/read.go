package drbg

import "github.com/cordon/cordon/internal/guest/rt"

func Read(b []byte) { copy(b, rt.ReadRandom(len(b))) }
