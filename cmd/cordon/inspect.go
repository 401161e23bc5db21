package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
	"github.com/cordon/cordon/internal/marshal"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/verify"
)

// A description is what inspect prints.
type description struct {
	*ir.Manifest
	Size   int    `json:"size"`
	SHA256 string `json:"sha256"`
	IR     string `json:"ir,omitempty"`
}

func (a *app) inspectCommand() *cobra.Command {
	var asJSON, withIR bool
	cmd := &cobra.Command{
		Use:   "inspect [--json] [--ir] TARGET",
		Short: "Print what a package offers and needs",
		Long: `Inspect verifies a package and prints its manifest: the exports, and the
bindings, capabilities and effects that its code needs. It applies no access rules.`,
		Example: "  cordon inspect score.cordon",
		Args:    operands(1, 1),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&withIR, "ir", false, "print the IR")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		data, err := a.obtain(cmd.Context(), args[0], "*")
		if err != nil {
			return err
		}
		k, manifest, err := verify.Package(data, rules.All())
		if err != nil {
			return err
		}
		spellSignatures(k, manifest)
		d := description{Manifest: manifest, Size: len(data), SHA256: fmt.Sprintf("%x", sha256.Sum256(data))}
		if withIR {
			d.IR = irtext.Print(k)
		}
		if asJSON {
			return a.printJSON(d, "  ")
		}
		return a.print(cmp.Or(d.IR, d.text()))
	}
	return cmd
}

// spellSignatures puts Go's types in the place of the wire types, as the library's manifest does.
func spellSignatures(k *ir.Kernel, m *ir.Manifest) {
	exports, bindings := map[[2]string]ir.TypeID{}, map[string]ir.TypeID{}
	for _, e := range k.Exports {
		exports[[2]string{e.Extension, e.Name}] = k.Funcs[e.Func].Sig
	}
	for _, e := range k.Externs {
		bindings[e.ID] = e.Sig
	}
	for i, e := range m.Exports {
		m.Exports[i].Signature = marshal.Signature(k, exports[[2]string{e.Extension, e.Name}])
	}
	for i, b := range m.Bindings {
		m.Bindings[i].Signature = marshal.Signature(k, bindings[b.ID])
	}
}

func (d description) text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "package %s\nsize %d bytes\nsha256 %s\n", diag.Escape(d.Name), d.Size, d.SHA256)
	section := func(title string, lines []string) {
		fmt.Fprintf(&b, "\n%s:\n", title)
		if len(lines) == 0 {
			lines = []string{"(none)"}
		}
		for _, line := range lines {
			fmt.Fprintf(&b, "  %s\n", diag.Escape(line))
		}
	}
	var exports, bindings []string
	for _, e := range d.Exports {
		name := e.Name
		if e.Extension != "" {
			name = e.Extension + "." + name
		}
		exports = append(exports, name+strings.TrimPrefix(e.Signature, "func"))
		if e.Role == ir.RoleHandler {
			exports = append(exports, fmt.Sprintf("  handles %s, capability %s, priority %d", e.Event, e.Capability, e.Priority))
		} else if e.Role != "" {
			exports = append(exports, "  role "+string(e.Role))
		}
	}
	for _, e := range d.Bindings {
		terms := fmt.Sprintf("  version %s, capability %s, effects %s",
			e.Version, cmp.Or(e.Capability, "none"), cmp.Or(strings.Join(e.Effects, " "), "none"))
		if e.Async {
			terms += ", async"
		}
		bindings = append(bindings, e.ID+strings.TrimPrefix(e.Signature, "func"), terms)
	}
	section("exports", exports)
	section("bindings", bindings)
	section("capabilities", d.Capabilities)
	section("effects", d.Effects)
	return b.String()
}
