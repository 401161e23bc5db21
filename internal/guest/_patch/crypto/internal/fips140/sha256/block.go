package sha256

import "github.com/cordon/cordon/internal/guest/rt"

func block(d *Digest, p []byte) { rt.SHA256(d.h[:], p) }
