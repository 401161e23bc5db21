package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/lower"
	"github.com/cordon/cordon/internal/verify"
)

// A verdict is what verify --json prints.
type verdict struct {
	OK         bool        `json:"ok"`
	Violations []violation `json:"violations"`
}

type violation struct {
	Code     diag.Code `json:"code"`
	Position string    `json:"position,omitempty"`
	Message  string    `json:"message"`
	Remedy   string    `json:"remedy,omitempty"`
}

func (a *app) verifyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "verify [--json] [--rules RULES] TARGET",
		Short: "Check a package as a host would",
		Long: `Verify checks a package as a host would, apart from its bindings and policy,
and lists every violation. No code of the plugin runs.`,
		Example: `  cordon verify score.cordon
  cordon verify --json --rules host.rules ./plugin`,
		Args: operands(1, 1),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the verdict as JSON")
	readRules := a.rulesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		access, err := readRules()
		if err != nil {
			return err
		}
		_, err = a.obtainLoadable(cmd.Context(), args[0], access)
		switch {
		case asJSON && (err == nil || status(err) == exitRefused):
			v := verdict{OK: err == nil, Violations: []violation{}}
			for _, e := range details(err) {
				v.Violations = append(v.Violations, violation{e.Code, e.Pos, e.Message, e.Remedy})
			}
			return cmp.Or(a.printJSON(v, "  "), err)
		case err != nil:
			return err
		}
		return a.print("ok " + diag.Escape(args[0]) + "\n")
	}
	return cmd
}

// obtainLoadable is obtain for a package that passes every check of a load but those of the bindings and the policy.
func (a *app) obtainLoadable(ctx context.Context, target string, access accessRules) ([]byte, error) {
	data, err := a.obtain(ctx, target, access.text)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(target); err == nil && (info.IsDir() || filepath.Ext(target) == ".go") {
		return data, nil // the compiler has checked it
	}
	f, err := verify.File(ctx, data, access.set)
	if err != nil {
		return nil, err
	}
	return data, lower.Check(ctx, f.Kernel)
}
