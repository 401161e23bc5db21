package containtest

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon"
)

// mapped returns the bytes of the anonymous mappings that have a flag.
func mapped(tb testing.TB, flag string) (bytes int64) {
	tb.Helper()
	smaps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		tb.Fatal(err)
	}
	var start, end uint64
	var anonymous bool
	for line := range strings.Lines(string(smaps)) {
		words := strings.Fields(line)
		switch {
		case !strings.HasSuffix(words[0], ":"):
			if _, err := fmt.Sscanf(words[0], "%x-%x", &start, &end); err != nil {
				tb.Fatal(err)
			}
			const wordsBeforeName = 5
			anonymous = len(words) == wordsBeforeName
		case words[0] == "VmFlags:" && anonymous && slices.Contains(words, flag):
			bytes += int64(end - start)
		}
	}
	return bytes
}

// A system that always uses huge pages spares only the mappings that are marked against them.
func TestInstancesTakeNoHugePages(t *testing.T) {
	if _, err := os.Stat("/sys/kernel/mm/transparent_hugepage"); err != nil {
		t.Skip("this kernel has no transparent huge pages")
	}
	if !inChild(t, noPackage) {
		return
	}
	const instances, limit, noHugePages = 8, 32 << 20, "nh"
	plugin, err := newHost(t).Load(t.Context(), encode(t, function()), cordon.NewPolicy().WithMemory(limit))
	if err != nil {
		t.Fatal(err)
	}
	before := mapped(t, noHugePages)
	for range instances {
		if _, err := plugin.NewInstance(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if got := mapped(t, noHugePages) - before; got < instances*limit {
		t.Errorf("%d of the instances' %d bytes are kept from huge pages", got, instances*limit)
	}
}
