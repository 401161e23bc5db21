package ecdsa

import "crypto/internal/fips140/bigmod"

func inverse[P Point[P]](c *Curve[P], kInv, k *bigmod.Nat) { kInv.Exp(k, c.nMinus2, c.N) }
