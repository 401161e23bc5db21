//go:build !cordon

package rt

import "hash/maphash"

var nativeSeed = maphash.MakeSeed()
