package dirsource

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon"
)

// A rig scans a directory on a clock of its own, and hears no events.
type rig struct {
	t       *testing.T
	scanner *scanner
	now     time.Time
	changes []string
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, now: time.Now()}
	r.scanner = newScanner(t.TempDir(), nil, func(c cordon.SourceChange) {
		switch {
		case c.Err != nil:
			r.changes = append(r.changes, c.Name+":error")
		case c.Removed:
			r.changes = append(r.changes, c.Name+":removed")
		default:
			r.changes = append(r.changes, fmt.Sprintf("%s:%s+%s", c.Name, c.Package, c.Settings))
		}
	})
	r.expect(period, "")
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.scanner.dir, name) }

func (r *rig) write(name, text string) {
	r.t.Helper()
	r.check(os.WriteFile(r.path(name), []byte(text), 0o600))
}

// expect scans for some time, and compares the changes that were reported.
func (r *rig) expect(during time.Duration, want string) {
	r.t.Helper()
	for end := r.now.Add(during); r.now.Before(end); {
		wait, err := r.scanner.scan(r.t.Context(), r.now)
		r.check(err)
		r.now = r.now.Add(wait)
	}
	if got := strings.Join(r.changes, " "); got != want {
		r.t.Fatalf("got %q, want %q", got, want)
	}
	r.changes = nil
}

func TestPackageWaitsForItsSettings(t *testing.T) {
	r := newRig(t)
	for _, version := range []string{"1", "22"} {
		r.write("p.cordon", "v"+version)
		r.expect(grace/2, "")
		r.write("p.json", "s"+version)
		r.expect(2*quiet, "p:v"+version+"+s"+version)
	}

	// Copying many packages takes longer than the grace of the first.
	for _, name := range []string{"a", "b", "c"} {
		r.write(name+".cordon", name)
		r.expect(grace/2, "")
	}
	r.write("a.json", "s")
	r.expect(2*grace, "a:a+s b:b+ c:c+")

	r.check(os.Remove(r.path("p.json")))
	r.expect(grace/2, "")
	r.check(os.Remove(r.path("p.cordon")))
	r.expect(2*grace, "p:removed")
}

func TestBusyNeighborDelaysOnlySoLong(t *testing.T) {
	r := newRig(t)
	r.write("p.cordon", "v")
	r.write("q.cordon", "v")
	r.expect(quiet, "")
	for range patience/quiet - 1 {
		r.scanner.touch("q.cordon")
		r.expect(quiet, "")
	}
	r.expect(quiet, "p:v+ q:v+")
}

func TestOnlyANewDirectoryNeedsToSettle(t *testing.T) {
	r := newRig(t)
	r.write("p.cordon", "v")
	for age, want := range map[time.Duration]string{0: "", -time.Hour: "", time.Hour: "p:v+"} {
		r.check(os.Chtimes(r.scanner.dir, time.Time{}, r.now.Add(-age)))
		r.scanner = newScanner(r.scanner.dir, nil, r.scanner.apply)
		r.expect(quiet, want)
	}
}

func TestDanglingSettingsLinkIsAnError(t *testing.T) {
	r := newRig(t)
	r.write("p.cordon", "v")
	r.write("target", "s")
	if err := os.Symlink("target", r.path("p.json")); err != nil {
		t.Skip(err)
	}
	r.expect(grace, "p:v+s")
	r.check(os.Remove(r.path("target")))
	r.expect(2*rereadAfter, "p:error")
	r.write("target", "back")
	r.expect(grace, "p:v+back")
}

func TestRewriteThatKeepsSizeAndTime(t *testing.T) {
	r := newRig(t)
	for _, version := range []string{"v1", "v2"} {
		r.write("p.cordon", version)
		r.check(os.Chtimes(r.path("p.cordon"), time.Time{}, time.Unix(1, 0)))
		r.expect(3*rereadAfter, "p:"+version+"+")
	}
}

func TestDirectoryMayBeAwayForAMoment(t *testing.T) {
	r := newRig(t)
	r.write("p.cordon", "v")
	r.expect(2*grace, "p:v+")
	away := filepath.Join(t.TempDir(), "away")
	r.check(os.Rename(r.scanner.dir, away))
	r.expect(grace/2, "")
	r.check(os.Rename(away, r.scanner.dir))
	r.expect(2*grace, "")
}
