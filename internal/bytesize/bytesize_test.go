package bytesize

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "4096": 4096, "010": 10, "7B": 7, "64KiB": 64 << 10, " 256 mib ": 256 << 20, "1.5GiB": 3 << 29, "2MB": 2e6} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("Parse(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "MiB", "-1", "1.5", "1.2.3", "16M", "1,024", "1e3", "9999999TiB"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %d, want an error", text, got)
		}
	}
}

func TestFormat(t *testing.T) {
	for n, want := range map[int64]string{0: "0B", 1000: "1000B", 1 << 10: "1KiB", 3 << 29: "1536MiB", 1 << 50: "1024TiB"} {
		if got := Format(n); got != want {
			t.Errorf("Format(%d) = %q, want %q", n, got, want)
		}
	}
}
