package compattest

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/test/apilist"
)

func TestGoAPI(t *testing.T) {
	facts := apilist.Packages(t, "../../../...", "")
	// The SDK has other files in the sandbox.
	for _, fact := range apilist.Packages(t, "../../../kernel/...", "cordon") {
		facts = append(facts, "sandboxed "+fact)
	}
	for _, fact := range facts {
		if strings.Contains(fact, "/internal/") {
			t.Errorf("users cannot name a type in %s", fact)
		}
	}
	apilist.Check(t, "../../../api/go.txt", facts)
}

// Packages hold these, so a host must go on offering them.
func TestStandardBindings(t *testing.T) {
	var facts []string
	for _, b := range standardBindings(t, nil) {
		major, _, _ := strings.Cut(b.Version+"1", ".")
		params, results := b.Signature()
		facts = append(facts, fmt.Sprintf("%s: version %s, capability %q, effects %v, async %t, %d in, %d out", b.ID, major, b.Capability, b.Effects, b.Async, len(params), len(results)))
		for i, p := range params {
			facts = append(facts, shape(fmt.Sprint(b.ID, ": in ", i+1), p, nil)...)
		}
		for i, r := range results {
			facts = append(facts, shape(fmt.Sprint(b.ID, ": out ", i+1), r, nil)...)
		}
	}
	apilist.Check(t, "../../../api/bindings.txt", facts)
}

// shape returns a fact for each leaf of a type, since a struct may gain fields.
func shape(path string, t reflect.Type, within []reflect.Type) (facts []string) {
	if t == reflect.TypeFor[time.Time]() || t == reflect.TypeFor[error]() || slices.Contains(within, t) {
		return []string{path + " " + t.Name()}
	}
	switch within = append(within, t); t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			if f.IsExported() {
				facts = append(facts, shape(path+"."+f.Name, f.Type, within)...)
			}
		}
		return facts
	case reflect.Pointer:
		return shape(path+"*", t.Elem(), within)
	case reflect.Slice:
		return shape(path+"[]", t.Elem(), within)
	case reflect.Array:
		return shape(fmt.Sprintf("%s[%d]", path, t.Len()), t.Elem(), within)
	case reflect.Map:
		return append(shape(path+"[key]", t.Key(), within), shape(path+"[value]", t.Elem(), within)...)
	}
	return []string{path + " " + t.Kind().String()}
}

// A package names instructions by number.
func TestInstructions(t *testing.T) {
	var facts []string
	for op := ir.OpInvalid + 1; op < ir.NumOps; op++ {
		facts = append(facts, fmt.Sprintf("%03d %s", int(op), op.Info().Name))
	}
	for r := range ir.NumRoutines {
		facts = append(facts, fmt.Sprintf("routine %02d %s %s", r, r.Info().Name, r.Info().Sig))
	}
	apilist.Check(t, "../../../api/instructions.txt", facts)
}
