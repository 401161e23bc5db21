package main

import "runtime/debug"

// installedVersion returns the version of Cordon that the command was installed from, or
// "" if it was built in a checkout. Go gives such a build a version too, but one that may
// never have been published; only a module that was fetched has a checksum.
func installedVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Sum != "" && info.Main.Replace == nil {
		return info.Main.Version
	}
	return ""
}
