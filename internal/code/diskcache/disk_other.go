//go:build !unix

package diskcache

// isDiskTrouble excuses no error, since checkPrivate would refuse the directory in any case.
func isDiskTrouble(error) bool { return false }
