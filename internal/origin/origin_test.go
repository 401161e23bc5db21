package origin

import (
	"fmt"
	"testing"
)

func TestNetworks(t *testing.T) {
	for host, want := range map[string]string{
		"a.test": "[]", "*.localhost": "[]", "http://10.0.0.5:81": "[10.0.0.5/32]", "[::1]": "[::1/128]", "localhost": "[127.0.0.1/32 ::1/128]",
	} {
		p, err := ParsePattern(host)
		if got := fmt.Sprint(p.Networks()); err != nil || got != want {
			t.Errorf("%s has the networks %s, %v; want %s", host, got, err, want)
		}
	}
}
