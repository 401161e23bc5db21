package main

import (
	"context"
	"errors"

	"cel.dev/cel-go/cel"
	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"

	"github.com/cordon/cordon/bench/work"
)

const filterExpr = `Kind == "aggro" && Distance <= 4 && HP > 0`

// filterOnly is embedded by the guests whose languages have no recursion or unbounded loops.
type filterOnly struct{}

func (filterOnly) Call(string, int) (int, error) { return 0, errors.ErrUnsupported }

type exprGuest struct {
	filterOnly
	vm     vm.VM // has the default memory budget
	filter *vm.Program
}

func compileExpr(context.Context, job, []byte) (factory, error) {
	filter, err := expr.Compile(filterExpr, expr.Env(work.Event{}), expr.AsBool())
	return func(context.Context) (guest, error) { return &exprGuest{filter: filter}, nil }, err
}

func (g *exprGuest) Filter(e work.Event) (bool, error) {
	v, err := g.vm.Run(g.filter, e)
	return v == true, err
}

type celGuest struct {
	filterOnly
	filter cel.Program
}

func compileCEL(context.Context, job, []byte) (factory, error) {
	env, err := cel.NewEnv(cel.Variable("Kind", cel.StringType), cel.Variable("Distance", cel.IntType), cel.Variable("HP", cel.IntType))
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(filterExpr)
	return func(context.Context) (guest, error) {
		filter, err := env.Program(ast, cel.CostLimit(1e6), cel.EvalOptions(cel.OptOptimize))
		return &celGuest{filter: filter}, err
	}, issues.Err()
}

func (g *celGuest) Filter(e work.Event) (bool, error) {
	v, _, err := g.filter.Eval(map[string]any{"Kind": e.Kind, "Distance": e.Distance, "HP": e.HP})
	return err == nil && v.Value() == true, err
}
