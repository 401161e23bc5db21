package server_test

import (
	"testing"
	"testing/synctest"
)

// A new version is installed a moment before it takes the calls that waited for it.
func TestUninstallAsAnUpgradeEndsServesTheCallsThatWaited(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		resume := r.Pause("p")
		r.send()
		go func() { check(t, r.Uninstall(t.Context(), "p")) }()
		synctest.Wait()
		resume()
		synctest.Wait()
	})
}
