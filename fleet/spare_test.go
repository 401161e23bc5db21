package fleet_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/fleet"
	"github.com/cordon/cordon/fleet/internal/fleettest"
)

func TestHostStartsFromSparesWhileNATSIsAway(t *testing.T) {
	r := newRig(t, 1, brisk)
	dir := filepath.Join(t.TempDir(), "spares")
	files := func() []string {
		names, _ := filepath.Glob(filepath.Join(dir, "*"))
		return names
	}
	a := r.join("a", fleet.WithSpareDir(dir))
	r.set("v1", `{"label": "<kept>"}`)
	for _, name := range []string{"gone", "damaged", "removed"} {
		check(t, r.give(name, r.change("v1", ""), atOnce))
	}
	check(t, r.Remove(r.ctx, "removed"))
	wait := begin(r.ctx, r.Fleet, r.change("v2", ""), endless)
	a.comesTo("v2<kept>")
	check(t, a.Shutdown(r.ctx))
	wantError(t, wait(), fleet.ErrRolledBack, "left")
	check(t, r.Remove(r.ctx, "gone"))
	for _, name := range files() {
		data, err := os.ReadFile(name)
		if check(t, err); bytes.Contains(data, []byte(`"name":"damaged"`)) {
			check(t, os.WriteFile(name, bytes.Replace(data, []byte(`"package":"`), []byte(`"package":"AAAA`), 1), 0o600))
		}
	}

	r.cluster.Stop(0)
	f, _ := connect(t, r.cluster.URL(), nats.RetryOnFailedConnect(true))
	a = start(t, f, "a", newHost(t, cordon.WithTrustedKeys(fleettest.PublicKey)), fleet.WithSpareDir(dir))
	a.comesTo("v1<kept>")
	if list := a.Server().List(); len(list) != 2 {
		t.Errorf("it runs %v", list)
	}
	check(t, r.cluster.Restart(r.ctx, 0))
	a.ready()
	_, gone := a.Server().Plugin("gone").Status()
	if p, _ := a.Server().Plugin("p").Status(); gone || p.Version != 1 || len(a.Server().List()) != 2 || len(files()) != 2 {
		t.Errorf("it runs %v, and keeps %v", a.Server().List(), files())
	}
}
