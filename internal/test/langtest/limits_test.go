package langtest

import (
	"path/filepath"
	"regexp"
	"testing"
)

// TestLimits runs programs at the edge of the memory, stack and goroutine limits.
func TestLimits(t *testing.T) {
	t.Parallel()
	small := []string{"--memory", "4MiB", "--timeout", "2m"}
	for _, test := range []struct {
		file   string
		flags  []string
		status int
		stderr string
	}{
		{"garbage.go", small, 0, `^2 GiB\n$`},
		{"sizes.go", small, 0, `^done\n$`},
		{"hoard.go", small, 4, `^cordon: (\S+ )?limit\.memory: `},
		{"deep.go", nil, 0, `^5000050000 100000\n$`},
		{"nested.go", []string{"--memory", "64MiB", "--timeout", "2m"}, 0, `^20001 35001 30001 true\n$`},
		{"endless.go", nil, 4, `^cordon: (\S+ )?limit\.(stack|memory): `},
		{"swarm.go", nil, 4, `^cordon: (\S+ )?limit\.(goroutines|memory): `},
	} {
		t.Run(stem(test.file), func(t *testing.T) {
			t.Parallel()
			args := append(append([]string{"run"}, test.flags...), filepath.Join("testdata", "limits", test.file))
			got := runCordon(t, args...)
			if got.status != test.status || !regexp.MustCompile(test.stderr).MatchString(got.stderr) {
				t.Errorf("exit status %d, with\n%.1000s\nwant %d, with %s", got.status, got.stderr, test.status, test.stderr)
			}
		})
	}
}
