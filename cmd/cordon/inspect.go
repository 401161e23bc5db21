package main

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/inspect"
	"github.com/cordon/cordon/internal/ir"
	"github.com/cordon/cordon/internal/ir/irtext"
	"github.com/cordon/cordon/internal/marshal"
	"github.com/cordon/cordon/internal/rules"
	"github.com/cordon/cordon/internal/signature"
	"github.com/cordon/cordon/internal/stub"
	"github.com/cordon/cordon/internal/verify"
)

// jsonSymbols is how many of the largest symbols inspect --json has without --size.
const jsonSymbols = 20

// A description is what inspect prints.
type description struct {
	*ir.Manifest
	Size   int    `json:"size"`
	SHA256 string `json:"sha256"`
	// ContentSHA256 is that of the package without its signatures.
	ContentSHA256 string             `json:"contentSha256"`
	Signers       []signature.Signer `json:"signers"`
	Why           []inspect.Reason   `json:"why"`
	Space         inspect.Report     `json:"space"`
	Policy        leastPolicy        `json:"policy"`
	Notes         []string           `json:"policyNotes,omitempty"`
	IR            string             `json:"ir,omitempty"`
}

// A view is the part of a description that a flag asks for.
type view string

const (
	viewSummary view = ""
	viewWhy     view = "why"
	viewSize    view = "size"
	viewPolicy  view = "policy"
	viewStub    view = "stub"
	viewIR      view = "ir"
)

func (a *app) inspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect [--json] [--trust FILE]... [--why | --size | --policy | --stub | --ir] TARGET",
		Short: "Print what a package offers and needs, and why",
		Long: `Inspect verifies a package and prints its exports and the bindings that its code
needs. It says which code needs each capability, what takes the space, and what
a policy must grant. It lists the signers, and with --trust marks the trusted
ones. It applies no access rules, and runs none of the code.`,
		Example: `  cordon inspect score.cordon
  cordon inspect --why ./plugin
  cordon inspect --policy score.cordon > policy.json
  cordon inspect --stub score.cordon > stubs.json`,
		Args: operands(1, 1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	var trust trustFlag
	trust.register(cmd)
	views := []struct {
		view
		usage string
	}{
		{viewWhy, "print a whole call path for every binding"},
		{viewSize, "print the bytes of every package, function and variable"},
		{viewPolicy, "print the least policy that loads the package"},
		{viewStub, "print a skeleton of a file for run --stub"},
		{viewIR, "print the IR"},
	}
	for _, v := range views {
		cmd.Flags().Bool(string(v.view), false, v.usage)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		chosen := viewSummary
		for _, v := range views {
			if on, _ := cmd.Flags().GetBool(string(v.view)); on && chosen != viewSummary {
				return usage(cmd, "--%s and --%s each print something else", chosen, v.view).Fix("give one of them")
			} else if on {
				chosen = v.view
			}
		}
		if err := trust.read(); err != nil {
			return err
		}
		data, err := a.obtain(cmd.Context(), args[0], "*")
		if err != nil {
			return err
		}
		return a.inspect(cmd.Context(), data, trust.Trust, chosen, *asJSON)
	}
	return cmd
}

func (a *app) inspect(ctx context.Context, data []byte, trust signature.Trust, v view, asJSON bool) error {
	opened, err := trust.Open(data)
	if err != nil {
		return err
	}
	k, manifest, err := verify.Package(opened.Content, rules.All())
	if err != nil {
		return err
	}
	switch {
	case v == viewPolicy:
		policy := leastPolicyOf(k)
		for _, note := range policy.notes() {
			a.stderr.line("cordon: note: " + note)
		}
		return a.printJSON(policy, "  ")
	case v == viewStub:
		skeleton, err := stub.Skeleton(ctx, k, wantsStub)
		if err != nil {
			return err
		}
		return a.printJSON(skeleton, "  ")
	case v == viewIR && !asJSON:
		return a.print(irtext.Print(k))
	}
	d, err := describe(k, manifest, data)
	d.ContentSHA256, d.Signers = fmt.Sprintf("%x", opened.Digest), append([]signature.Signer{}, opened.Signers...)
	switch {
	case err != nil:
		return err
	case asJSON:
		if v == viewIR {
			d.IR = irtext.Print(k)
		}
		if v != viewSize {
			d.Space.Symbols = d.Space.Symbols[:min(jsonSymbols, len(d.Space.Symbols))]
		}
		return a.printJSON(d, "  ")
	case v == viewWhy:
		return a.print(d.reasons())
	case v == viewSize:
		return a.print(d.sizes())
	}
	return a.print(d.summary())
}

func describe(k *ir.Kernel, m *ir.Manifest, data []byte) (d description, err error) {
	spellSignatures(k, m)
	d = description{Manifest: m, Size: len(data), SHA256: fmt.Sprintf("%x", sha256.Sum256(data)), Why: inspect.Why(k), Policy: leastPolicyOf(k)}
	d.Notes = d.Policy.notes()
	d.Space, err = inspect.Space(k, data)
	return d, err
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
