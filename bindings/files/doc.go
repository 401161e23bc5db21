// Package files lets plugins read and write beneath roots that the host names.
// Plugins use it through package kernel/files.
//
//	mounts, err := files.Open(files.FS("assets", assets), files.PrivateDir("data", "/var/lib/app/plugins"))
//	defer mounts.Close()
//	host, err := cordon.NewHost(cordon.WithBindings(mounts.Bindings()...))
//	policy := cordon.NewPolicy().Grant("file.*", cordon.FileRead|cordon.FileWrite,
//		cordon.GrantParams(files.Grant{Mounts: []string{"data"}}))
//	plugin, err := host.Load(ctx, pkg, policy, cordon.WithName("weather"))
//
// Names and contents from plugins are untrusted. A directory may hold links and
// special files, but not hard links or mount points that plugins must not reach.
//
// # Names and links
//
// A name has at most 1,024 bytes, and 32 elements of 255. One with "..", a backslash
// or a leading slash is denied. No error shows a path of the host's.
//
// A link in a [Dir] is followed if it is relative and stays inside; in an [FS], never.
// A plugin cannot make, replace, move or remove a link, nor move or remove a directory
// that holds one. Pipes, devices and sockets are denied. Listings leave out what is denied.
//
// # Reading and writing
//
// ReadFile sees one version of a file. An open file is fetched in pieces of up to
// 1 MiB, and each piece of a compressed file costs all that precedes it. An entry of a
// directory counts toward [Grant.MaxRead] as 64 bytes and its name. Files in a
// directory have their real modification times, and files in memory have none.
//
// A write, which the policy's argument size also bounds, goes to a hidden file
// .cordon-tmp-*. That is synced and renamed, and then, except on Windows, the directory
// is synced. What a killed process left is removed by the next process's first change,
// or by a running one when it next counts. Without flock, as on Windows, it must be an
// hour old, and until then counts toward the quota. MkdirAll and RemoveAll can stop
// part of the way.
//
// A file that is replaced, by a write or a rename, keeps its permissions, on Unix
// its owner and group, and on Linux its access control list and extended attributes.
// If the host may not keep them, the change is denied. A read-only file cannot be
// replaced, moved or removed, nor can a directory that holds one.
//
// # Quotas
//
// Quotas are exact among the users of one [Mounts]. Changes by others are seen within
// a minute, or before a run's first refusal. A change that adds nothing is always
// allowed. One that adds fails if the host cannot read a directory of the mount, other
// than lost+found.
package files
