package servertest

import (
	"testing"
	"time"

	"github.com/cordon/cordon"
)

// An upgrade first tries the new version's initialization, to learn whether it calls the host.
func TestClosingTheHostEndsATrialInitialization(t *testing.T) {
	r := newRig(t)
	check(t, r.Install(r.ctx, "p", small()))
	endless := policy.Grant(cordon.ConsoleWrite, cordon.HostStateWrite).WithFuel(1 << 62).WithWallTime(time.Hour)
	pkg := building("stuck")()
	_, err := r.host.Load(r.ctx, pkg, endless) // so that the upgrade need not compile
	check(t, err)
	done := make(chan error, 1)
	go func() { done <- r.Install(r.ctx, "p", pkg, cordon.WithPolicy(endless)) }()
	time.Sleep(200 * time.Millisecond) // the outcome is the same if the trial has not begun
	check(t, r.host.Close())
	select {
	case err := <-done:
		wantError(t, err, cordon.ErrCallClosed)
	case <-time.After(20 * time.Second):
		t.Fatal("the plugin is still running on a closed host")
	}
}
