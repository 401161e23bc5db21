package compattest

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/ir"
)

// A released host calls a package damaged if it has an unknown instruction and a known version.
func TestFormatRises(t *testing.T) {
	var version, instructions int
	for line := range strings.Lines(string(must(os.ReadFile("../../../api/formats.txt"))(t))) {
		before := version
		must(fmt.Sscanf(line, "format %d: %d instructions", &version, &instructions))(t)
		equal(t, version, before+1)
	}
	switch have := int(ir.NumOps) - 1; {
	case have > instructions && ir.FormatVersion == version:
		t.Errorf("format %d was released with %d instructions, and there are %d: raise ir.FormatVersion", version, instructions, have)
	case ir.FormatVersion != version && ir.FormatVersion != version+1:
		t.Errorf("the format is %d, and the last one released is %d: raise it once in a release", ir.FormatVersion, version)
	}
}
