package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
)

// manifest compares a file's manifest with the one derived from its kernel.
func (v *verifier) manifest(claimed, derived *ir.Manifest) {
	v.at("", 0)
	v.agree("manifest.name", "name", []string{claimed.Name}, []string{derived.Name})
	v.agree("manifest.exports", "export", exportLines(claimed), exportLines(derived))
	v.agree("manifest.bindings", "binding", bindingLines(claimed), bindingLines(derived))
	v.agree("manifest.capabilities", "capability", quoted(claimed.Capabilities), quoted(derived.Capabilities))
	v.agree("manifest.effects", "effect", quoted(claimed.Effects), quoted(derived.Effects))
}

// agree reports the differences between two lists.
func (v *verifier) agree(id check, what string, claimed, derived []string) {
	if slices.Equal(claimed, derived) {
		return
	}
	before := len(v.errs)
	lacking := func(all, some []string, format string) {
		some = slices.Sorted(slices.Values(some))
		for _, line := range all {
			if _, ok := slices.BinarySearch(some, line); !ok {
				v.report(id, diag.VerifyManifest, remedyRebuild, format, what, line)
			}
		}
	}
	lacking(derived, claimed, "the manifest omits %s %s, which the code implies")
	lacking(claimed, derived, "the manifest claims %s %s, which the code does not imply")
	if len(v.errs) == before {
		v.report(id, diag.VerifyManifest, remedyRebuild, "the manifest has a repeated or misplaced %s", what)
	}
}

// field quotes one string of a manifest. One that is too long to have been
// derived is cut, to a length that still sets it apart: many entries can share it.
func field(s string, longest int) string { return fmt.Sprintf("%q", s[:min(len(s), longest+1)]) }

// maxSignature is above the length of any result of ir.Kernel.TypeString.
const maxSignature = 4200

func quoted(names []string) []string {
	lines := make([]string, len(names))
	for i, name := range names {
		lines[i] = field(name, maxName)
	}
	return lines
}

func exportLines(m *ir.Manifest) []string {
	lines := make([]string, len(m.Exports))
	for i, e := range m.Exports {
		lines[i] = field(e.Name, maxName) + " " + field(e.Signature, maxSignature)
		if e.Extension != "" || e.Receiver != "" {
			lines[i] += " of " + field(e.Extension, maxName) + " on " + field(e.Receiver, maxName)
		}
		if e.Duty != (ir.Duty{}) {
			lines[i] += fmt.Sprintf(" (role %s, event %s, capability %s, priority %d)",
				field(string(e.Role), maxName), field(e.Event, maxName), field(e.Capability, maxName), e.Priority)
		}
		if e.Binding != "" || e.Major|e.Minor != 0 {
			lines[i] += fmt.Sprintf(" for %s %d.%d", field(e.Binding, maxName), e.Major, e.Minor)
		}
		if e.When != "" {
			lines[i] += " at " + field(e.When, ir.MaxWhen)
		}
	}
	return lines
}

func bindingLines(m *ir.Manifest) []string {
	lines := make([]string, len(m.Bindings))
	for i, b := range m.Bindings {
		lines[i] = fmt.Sprintf("%s (version %s, capability %s, effects [%s], async %t) %s",
			field(b.ID, maxName), field(b.Version, maxName), field(b.Capability, maxName),
			strings.Join(quoted(b.Effects), " "), b.Async, field(b.Signature, maxSignature))
	}
	return lines
}
