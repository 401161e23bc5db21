package fleet_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/test/apilist"
)

func TestGoAPI(t *testing.T) { apilist.Check(t, "api.txt", apilist.Packages(t, "./...", "")) }

func TestHostLinksNoServerAndNoCompiler(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".", "./jetstore").Output()
	check(t, err)
	for _, heavy := range []string{"nats-server", "go/types", "cobra"} {
		if deps := string(out); strings.Contains(deps, heavy) || !strings.Contains(deps, "nats.go/jetstream") {
			t.Errorf("a host links %s, or the list is wrong:\n%s", heavy, deps)
		}
	}
}
