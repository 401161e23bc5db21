//go:build !unix

package codecache

// isDiskTrouble excuses no error, since checkPrivate would refuse the directory in any case.
func isDiskTrouble(error) bool { return false }
