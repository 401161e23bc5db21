package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/lower"
	"github.com/cordon/cordon/internal/signature"
	"github.com/cordon/cordon/internal/verify"
)

// A verdict is what verify --json prints.
type verdict struct {
	OK         bool               `json:"ok"`
	Violations []violation        `json:"violations"`
	Signers    []signature.Signer `json:"signers,omitempty"`
}

type violation struct {
	Code     diag.Code `json:"code"`
	Position string    `json:"position,omitempty"`
	Message  string    `json:"message"`
	Remedy   string    `json:"remedy,omitempty"`
}

func (a *app) verifyCommand() *cobra.Command {
	var asJSON bool
	var trust trustFlag
	cmd := &cobra.Command{
		Use:   "verify [--json] [--rules RULES] [--trust FILE]... TARGET",
		Short: "Check a package as a host would",
		Long: `Verify checks a package as a host would, apart from its bindings and policy,
and lists every violation. No code of the plugin runs. With --trust, one of the
keys must have signed these very contents.`,
		Example: `  cordon verify score.cordon
  cordon verify --json --rules host.rules ./plugin
  cordon verify --trust release.pub score.cordon`,
		Args: operands(1, 1),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the verdict as JSON")
	trust.register(cmd)
	readRules := a.rulesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		access, err := readRules()
		if err != nil {
			return err
		}
		if err := trust.read(); err != nil {
			return err
		}
		_, signers, err := a.obtainLoadable(cmd.Context(), args[0], access, trust.Trust)
		switch {
		case asJSON && (err == nil || status(err) == exitRefused):
			v := verdict{OK: err == nil, Violations: []violation{}, Signers: signers}
			for _, e := range details(err) {
				v.Violations = append(v.Violations, violation{e.Code, e.Pos, e.Message, e.Remedy})
			}
			return cmp.Or(a.printJSON(v, "  "), err)
		case err != nil:
			return err
		}
		text := "ok " + diag.Escape(args[0]) + "\n"
		for _, line := range signerLines(signers) {
			text += "  signed by " + line + "\n"
		}
		return a.print(text)
	}
	return cmd
}

// obtainLoadable is obtain for a package that passes every check of a load but those of the bindings and the policy.
// It also returns who signed it, whether or not it passes.
func (a *app) obtainLoadable(ctx context.Context, target string, access accessRules, trust signature.Trust) ([]byte, []signature.Signer, error) {
	data, err := a.obtain(ctx, target, access.text)
	if err != nil {
		return nil, nil, err
	}
	opened, err := trust.Open(data)
	if err != nil {
		return nil, opened.Signers, err
	}
	if info, err := os.Stat(target); err == nil && (info.IsDir() || filepath.Ext(target) == ".go") {
		return data, nil, nil // the compiler has checked it
	}
	f, err := verify.File(ctx, opened.Content, access.set)
	if err != nil {
		return nil, opened.Signers, err
	}
	return data, opened.Signers, lower.Check(ctx, f.Kernel)
}
