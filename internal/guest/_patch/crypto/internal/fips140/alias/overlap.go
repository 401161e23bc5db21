package alias

import "github.com/cordon/cordon/internal/guest/rt"

func AnyOverlap(x, y []byte) bool { return rt.Overlap(x, y) }
