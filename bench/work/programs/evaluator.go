package programs

import "fmt"

// A node is an expression of a small language, whose values are ints, bools and closures.
type node interface {
	eval(*scope) (any, error)
}

type scope struct {
	vars   map[string]any
	parent *scope
}

type closure struct {
	lambda
	scope *scope
}

type (
	literal  struct{ value any }
	variable string
	block    []node
	assign   struct {
		name  string
		value node
	}
	binary struct {
		op          string
		left, right node
	}
	branch struct{ test, then, otherwise node }
	while  struct{ test, body node }
	lambda struct {
		params []string
		body   node
	}
	call struct {
		callee node
		args   []node
	}
)

// Evaluator walks the tree of a program that sums gcd(i, 5040) for each i below n.
func Evaluator(n int) int {
	a, b, i, sum, gcd := variable("a"), variable("b"), variable("i"), variable("sum"), variable("gcd")
	program := block{
		assign{"gcd", lambda{[]string{"a", "b"}, branch{
			binary{"==", b, literal{0}},
			a,
			call{gcd, []node{b, binary{"%", a, b}}},
		}}},
		assign{"sum", literal{0}},
		assign{"i", literal{0}},
		while{binary{"<", i, variable("n")}, block{
			assign{"sum", binary{"+", sum, call{gcd, []node{i, literal{5040}}}}},
			assign{"i", binary{"+", i, literal{1}}},
		}},
		sum,
	}
	result, err := program.eval(&scope{vars: map[string]any{"n": n}})
	if err != nil {
		panic(err)
	}
	return result.(int)
}

func (l literal) eval(*scope) (any, error) { return l.value, nil }

func (v variable) eval(s *scope) (any, error) {
	for ; s != nil; s = s.parent {
		if value, ok := s.vars[string(v)]; ok {
			return value, nil
		}
	}
	return nil, fmt.Errorf("%s is undefined", string(v))
}

func (b block) eval(s *scope) (last any, err error) {
	for _, n := range b {
		if last, err = n.eval(s); err != nil {
			return nil, err
		}
	}
	return last, nil
}

func (a assign) eval(s *scope) (any, error) {
	value, err := a.value.eval(s)
	if err != nil {
		return nil, err
	}
	s.vars[a.name] = value
	return value, nil
}

func (b binary) eval(s *scope) (any, error) {
	x, err := evalAs[int](b.left, s)
	if err != nil {
		return nil, err
	}
	y, err := evalAs[int](b.right, s)
	if err != nil {
		return nil, err
	}
	switch b.op {
	case "+":
		return x + y, nil
	case "-":
		return x - y, nil
	case "*":
		return x * y, nil
	case "%":
		if y == 0 {
			return nil, fmt.Errorf("%d is divided by zero", x)
		}
		return x % y, nil
	case "<":
		return x < y, nil
	case "==":
		return x == y, nil
	}
	return nil, fmt.Errorf("unknown operator %s", b.op)
}

func (b branch) eval(s *scope) (any, error) {
	holds, err := evalAs[bool](b.test, s)
	if err != nil {
		return nil, err
	}
	if holds {
		return b.then.eval(s)
	}
	return b.otherwise.eval(s)
}

func (w while) eval(s *scope) (any, error) {
	for {
		holds, err := evalAs[bool](w.test, s)
		if err != nil || !holds {
			return nil, err
		}
		if _, err := w.body.eval(s); err != nil {
			return nil, err
		}
	}
}

func (l lambda) eval(s *scope) (any, error) { return &closure{l, s}, nil }

func (c call) eval(s *scope) (any, error) {
	f, err := evalAs[*closure](c.callee, s)
	if err != nil {
		return nil, err
	}
	if len(c.args) != len(f.params) {
		return nil, fmt.Errorf("%d arguments for %d parameters", len(c.args), len(f.params))
	}
	inner := &scope{vars: map[string]any{}, parent: f.scope}
	for i, arg := range c.args {
		if inner.vars[f.params[i]], err = arg.eval(s); err != nil {
			return nil, err
		}
	}
	return f.body.eval(inner)
}

func evalAs[T any](n node, s *scope) (T, error) {
	value, err := n.eval(s)
	typed, ok := value.(T)
	if err == nil && !ok {
		err = fmt.Errorf("got %T, want %T", value, typed)
	}
	return typed, err
}
