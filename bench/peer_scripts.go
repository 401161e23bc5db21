package main

import (
	"bytes"
	"context"
	"errors"

	"github.com/dop251/goja"
	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/parse"
	starlarkjson "go.starlark.net/lib/json"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"
	"go.starlark.net/syntax"

	"github.com/cordon/cordon/bench/work"
)

type luaGuest struct {
	state  *lua.LState
	filter lua.LValue
}

func compileLua(_ context.Context, j job, source []byte) (factory, error) {
	chunk, err := parse.Parse(bytes.NewReader(source), j.Program)
	if err != nil {
		return nil, err
	}
	proto, err := lua.Compile(chunk, j.Program)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (guest, error) {
		l := lua.NewState(lua.Options{SkipOpenLibs: true}) // the call stack defaults to 256 frames
		for _, open := range []lua.LGFunction{lua.OpenBase, lua.OpenString, lua.OpenTable, lua.OpenMath} {
			l.Push(l.NewFunction(open))
			l.Call(0, 0)
		}
		l.SetContext(ctx)
		l.SetGlobal("CurrentCelsius", l.NewFunction(func(l *lua.LState) int {
			l.Push(lua.LNumber(currentCelsius(l.CheckString(1))))
			return 1
		}))
		l.Push(l.NewFunctionFromProto(proto))
		err := l.PCall(0, 0, nil)
		return &luaGuest{l, l.GetGlobal("Filter")}, err
	}, nil
}

func (g *luaGuest) call(fn, arg lua.LValue) (lua.LValue, error) {
	if err := g.state.CallByParam(lua.P{Fn: fn, NRet: 1, Protect: true}, arg); err != nil {
		return lua.LNil, err
	}
	v := g.state.Get(-1)
	g.state.Pop(1)
	return v, nil
}

func (g *luaGuest) Filter(e work.Event) (bool, error) {
	t := g.state.CreateTable(0, 3)
	t.RawSetString("Kind", lua.LString(e.Kind))
	t.RawSetString("Distance", lua.LNumber(e.Distance))
	t.RawSetString("HP", lua.LNumber(e.HP))
	v, err := g.call(g.filter, t)
	return v == lua.LTrue, err
}

func (g *luaGuest) Call(name string, n int) (int, error) {
	fn := g.state.GetGlobal(name)
	if fn == lua.LNil {
		return 0, errors.ErrUnsupported
	}
	v, err := g.call(fn, lua.LNumber(n))
	return int(lua.LVAsNumber(v)), err
}

const starlarkStepsPerCall = 50e6

type starlarkGuest struct {
	thread  *starlark.Thread
	globals starlark.StringDict
	filter  starlark.Value
}

func compileStarlark(_ context.Context, j job, source []byte) (factory, error) {
	host := starlark.StringDict{"CurrentCelsius": starlark.NewBuiltin("CurrentCelsius", starlarkCelsius), "json": starlarkjson.Module}
	options := &syntax.FileOptions{While: true, Recursion: true} // both are off by default
	_, compiled, err := starlark.SourceProgramOptions(options, j.Program, source, host.Has)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (guest, error) {
		thread := &starlark.Thread{}
		thread.SetMaxExecutionSteps(starlarkStepsPerCall)
		context.AfterFunc(ctx, func() { thread.Cancel("deadline") })
		globals, err := compiled.Init(thread, host)
		return &starlarkGuest{thread, globals, globals["Filter"]}, err
	}, nil
}

func starlarkCelsius(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var city string
	if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 1, &city); err != nil {
		return nil, err
	}
	return starlark.MakeInt(currentCelsius(city)), nil
}

func (g *starlarkGuest) call(fn, arg starlark.Value) (starlark.Value, error) {
	g.thread.SetMaxExecutionSteps(g.thread.ExecutionSteps() + starlarkStepsPerCall)
	return starlark.Call(g.thread, fn, starlark.Tuple{arg}, nil)
}

func (g *starlarkGuest) Filter(e work.Event) (bool, error) {
	v, err := g.call(g.filter, starlarkstruct.FromStringDict(starlarkstruct.Default, starlark.StringDict{
		"Kind": starlark.String(e.Kind), "Distance": starlark.MakeInt(e.Distance), "HP": starlark.MakeInt(e.HP),
	}))
	return v == starlark.True, err
}

func (g *starlarkGuest) Call(name string, n int) (int, error) {
	if !g.globals.Has(name) {
		return 0, errors.ErrUnsupported
	}
	v, err := g.call(g.globals[name], starlark.MakeInt(n))
	if err != nil {
		return 0, err
	}
	var result int
	err = starlark.AsInt(v, &result)
	return result, err
}

type gojaGuest struct {
	vm     *goja.Runtime
	filter goja.Callable
}

func compileGoja(_ context.Context, j job, source []byte) (factory, error) {
	compiled, err := goja.Compile(j.Program, string(source), true)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (guest, error) {
		vm := goja.New()
		vm.SetMaxCallStackSize(10000)
		context.AfterFunc(ctx, func() { vm.Interrupt("deadline") })
		err := vm.Set("CurrentCelsius", func(c goja.FunctionCall) goja.Value {
			return vm.ToValue(currentCelsius(c.Argument(0).String()))
		})
		if err != nil {
			return nil, err
		}
		_, err = vm.RunProgram(compiled)
		filter, _ := goja.AssertFunction(vm.Get("Filter"))
		return &gojaGuest{vm, filter}, err
	}, nil
}

func (g *gojaGuest) Filter(e work.Event) (bool, error) {
	v, err := g.filter(goja.Undefined(), g.vm.ToValue(e))
	return err == nil && v.ToBoolean(), err
}

func (g *gojaGuest) Call(name string, n int) (int, error) {
	fn, ok := goja.AssertFunction(g.vm.Get(name))
	if !ok {
		return 0, errors.ErrUnsupported
	}
	v, err := fn(goja.Undefined(), g.vm.ToValue(n))
	if err != nil {
		return 0, err
	}
	return int(v.ToInteger()), nil
}
