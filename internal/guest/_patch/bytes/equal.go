package bytes

import "internal/bytealg"

func Equal(a, b []byte) bool { return bytealg.Equal(a, b) }
