package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/inspect"
	"github.com/cordon/cordon/internal/ir"
)

// briefRows is how many of the largest packages and symbols inspect prints unasked.
const briefRows = 5

// section spells a title and its lines, which may hold a plugin's text.
func section(title string, lines []string) string {
	var b strings.Builder
	b.WriteString(title + ":\n")
	if len(lines) == 0 {
		lines = []string{"(none)"}
	}
	for _, line := range lines {
		b.WriteString("  " + diag.Escape(line) + "\n")
	}
	return b.String()
}

func (d description) summary() string {
	head := fmt.Sprintf("package %s\nsize %d bytes\nsha256 %s\n", diag.Escape(d.Name), d.Size, d.SHA256)
	if len(d.Signers) > 0 {
		head += "sha256 without signatures " + d.ContentSHA256 + "\n"
	}
	return strings.Join([]string{
		head,
		section("signers", signerLines(d.Signers)),
		section("exports", d.exportLines()),
		section("bindings", d.bindingLines()),
		section("capabilities", d.Capabilities),
		section("effects", d.Effects),
		section("why (--why for every binding and step)", d.briefReasons()),
		section("bytes by package (--size for all)", d.briefPackages()),
		section("largest symbols", symbolLines(d.Space.Symbols[:min(briefRows, len(d.Space.Symbols))])),
		section("least policy (--policy for a file)", d.policyLines()),
	}, "\n")
}

// generatedRoles describes the exports whose names and types are the compiler's, and mean nothing to the author.
var generatedRoles = map[ir.Role]string{
	ir.RoleMiddleware: "(HTTP middleware)",
	ir.RoleEndpoint:   "(an HTTP handler)",
	ir.RoleConfig:     "(settings, by Traefik's convention)",
}

func (d description) exportLines() (lines []string) {
	for _, e := range d.Exports {
		if e.Role == ir.RoleConcurrent {
			lines = append(lines, "(calls overlap)")
		}
		if words := generatedRoles[e.Role]; words != "" {
			lines = append(lines, words)
			continue
		}
		if e.Role.Schedules() {
			continue
		}
		name := e.Name
		if e.Extension != "" {
			name = e.Extension + "." + name
		}
		lines = append(lines, name+strings.TrimPrefix(e.Signature, "func"))
		if e.Role == ir.RoleHandler {
			lines = append(lines, fmt.Sprintf("  handles %s, capability %s, priority %d", e.Event, e.Capability, e.Priority))
		} else if e.Role == ir.RoleProvider {
			lines = append(lines, fmt.Sprintf("  provides %s %d.%d", e.Binding, e.Major, e.Minor))
		} else if e.Role.Repeats() {
			lines = append(lines, fmt.Sprintf("  runs %s %s", e.Role, e.When))
		} else if e.Role != "" {
			lines = append(lines, "  role "+string(e.Role))
		}
	}
	return lines
}

func (d description) bindingLines() (lines []string) {
	for _, e := range d.Bindings {
		terms := fmt.Sprintf("  version %s, capability %s, effects %s",
			e.Version, cmp.Or(e.Capability, "none"), cmp.Or(strings.Join(e.Effects, " "), "none"))
		if e.Async {
			terms += ", async"
		}
		signature := strings.TrimPrefix(e.Signature, "func")
		if e.Capability == ir.ServeCapability && strings.HasPrefix(e.ID, "cordon.http.") {
			signature = "" // of types that no author sees
		}
		lines = append(lines, e.ID+signature, terms)
	}
	return lines
}

// briefReasons gives the shortest reason for each capability, up to where it enters the library for good.
func (d description) briefReasons() (lines []string) {
	last := ""
	for _, r := range d.Why {
		if r.Capability == last {
			continue
		}
		last = r.Capability
		end := len(r.Path)
		for end > 1 && r.Path[end-2].Library && r.Path[end-1].Library {
			end--
		}
		lines = append(lines, reasonLines(r, end)...)
	}
	return lines
}

func (d description) reasons() string {
	var lines []string
	for _, r := range d.Why {
		lines = append(lines, reasonLines(r, len(r.Path))...)
	}
	return section("why", lines)
}

var viaWords = map[inspect.Via]string{
	inspect.ViaInterface: " (through an interface)",
	inspect.ViaValue:     " (as a value)",
	inspect.ViaVariable:  " (a variable)",
}

// reasonLines spells a reason with the first steps of its path.
func reasonLines(r inspect.Reason, steps int) []string {
	title := cmp.Or(r.Capability, "no capability")
	switch {
	case r.Event != "":
		return []string{fmt.Sprintf("%s: %s handles the event %s", title, r.From, r.Event)}
	case r.Timed:
		return []string{fmt.Sprintf("%s: %s runs by the clock", title, r.From)}
	case r.Serves:
		return []string{title + ": it is given HTTP requests"}
	case r.From == "":
		return []string{fmt.Sprintf("%s: only code that nothing reaches calls %s", title, r.Binding)}
	case r.From == inspect.Initialization:
		r.From = "initialization"
	}
	lines := []string{fmt.Sprintf("%s: %s reaches %s", title, r.From, r.Binding)}
	if r.Truncated {
		lines = append(lines, "  ...")
	}
	for _, s := range r.Path[:steps] {
		line := "  " + s.Name + viaWords[s.Via]
		if s.Position != "" {
			line += " at " + s.Position
		}
		lines = append(lines, line)
	}
	if steps < len(r.Path) {
		lines = append(lines, "  ...")
	}
	return lines
}

func (d description) briefPackages() (lines []string) {
	shares := slices.Clone(d.Space.Packages)
	if len(shares) > briefRows+1 {
		rest := inspect.Share{Package: fmt.Sprintf("(%d more)", len(shares)-briefRows)}
		for _, s := range shares[briefRows:] {
			rest.Bytes += s.Bytes
		}
		shares = append(shares[:briefRows], rest)
	}
	for _, s := range shares {
		lines = append(lines, fmt.Sprintf("%8d %5.1f%%  %s", s.Bytes, d.percent(s.Bytes), s.Package))
	}
	return lines
}

func (d description) percent(bytes int) float64 { return 100 * float64(bytes) / float64(d.Size) }

func (d description) sizes() string {
	lines := []string{"   bytes            code     data    other"}
	for _, s := range d.Space.Packages {
		lines = append(lines, fmt.Sprintf("%8d %5.1f%% %8d %8d %8d  %s", s.Bytes, d.percent(s.Bytes), s.Code, s.Data, s.Other, s.Package))
	}
	lines = append(lines, fmt.Sprintf("%8d in all", d.Size))
	return section("bytes by package", lines) + "\n" + section("symbols", symbolLines(d.Space.Symbols))
}

func symbolLines(symbols []inspect.Symbol) (lines []string) {
	for _, s := range symbols {
		lines = append(lines, fmt.Sprintf("%8d   %s  %s", s.Bytes, s.Kind, s.Name))
	}
	return lines
}

// policyLines spells the policy as JSON, with a grant to a line.
func (d description) policyLines() []string {
	lines := []string{`{"grants": [`}
	for i, g := range d.Policy.Grants {
		text, _ := json.Marshal(g) // of strings, so it cannot fail
		if i > 0 {
			lines[i] += ","
		}
		lines = append(lines, "  "+strings.NewReplacer(`":`, `": `, `",`, `", `).Replace(string(text)))
	}
	end := "]}"
	if d.Policy.AllowAsync {
		end = `], "allowAsync": true}`
	}
	if len(lines) == 1 {
		return []string{lines[0] + end}
	}
	return slices.Concat(lines, []string{end}, d.Notes)
}
