// Package xattr lets a file that replaces another keep what a write in place
// would: its extended attributes, and among them its access control list.
//
// The mode alone is not enough. With a list, its group bits are the most that any
// entry grants, so to copy only them would give the file's group all those rights.
package xattr

import "os"

// Copy gives a file the attributes of the one that it is to replace, and no access
// control list but that one's. It does nothing on a system other than Linux, or
// where the file system has no attributes.
func Copy(to, from *os.File) error { return copyAll(int(to.Fd()), int(from.Fd())) }
