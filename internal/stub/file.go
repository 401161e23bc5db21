// Package stub answers a plugin's bindings from a JSON file, so that it runs
// without its host. docs/tools.md describes the file.
//
// [Parse] reads one, and [File.Bind] checks it against a kernel's types and
// makes externs. [Skeleton] writes one. The kernel is untrusted.
package stub

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/marshal"
)

// maxErrors bounds the mistakes that are reported at once.
const maxErrors = 20

// A File is a stub file whose form is right. Its names and values are not yet checked.
type File struct{ entries []entry }

// An entry is the answers for one binding. Its key is an id, or the end of one.
type entry struct {
	node
	answers []answer
}

type answer struct {
	node
	args, result node // either may not be given
	failure      *marshal.Error
	times        int64 // 0 if there is no bound
}

// Parse reads a stub file. An error is a diag.List.
func Parse(name string, data []byte) (*File, error) {
	doc, err := parse(name, data)
	if err != nil {
		return nil, diag.List{err}
	}
	if !doc.IsObject() {
		return nil, diag.List{doc.errorf("the file must be an object, not %s", doc.Brief()).Fix(`write {"BINDING": {"result": VALUE}}`)}
	}
	f := &File{}
	var errs diag.List
	for _, n := range doc.parts() {
		if n.Key == commentKey || len(errs) == maxErrors {
			continue
		}
		e, err := readEntry(n)
		f.entries = append(f.entries, e)
		if err != nil {
			errs = append(errs, err)
		}
	}
	return f, errs.Err()
}

func readEntry(n node) (entry, *diag.Error) {
	e, list := entry{node: n}, []node{n}
	if n.IsList() {
		list = n.parts()
	}
	endless := map[string]bool{} // the args of the answers that are never used up
	for _, item := range list {
		a, err := readAnswer(item, "an answer for "+diag.Clip(n.Key, 200))
		if err != nil {
			return e, err
		}
		args := []byte("null")
		if a.args.given() {
			args, _ = json.Marshal(json.RawMessage(a.args.Text)) // compact
		}
		if endless["null"] || endless[string(args)] {
			return e, item.errorf("this answer for %s can never be used, since an earlier one takes all its calls", diag.Clip(n.Key, 200)).
				Fix(`for a sequence, give the earlier one "times": 1; otherwise put the answer with fewer conditions last`)
		}
		endless[string(args)], e.answers = a.times == 0, append(e.answers, a)
	}
	return e, nil
}

func readAnswer(n node, what string) (a answer, err *diag.Error) {
	a.node = n
	if !n.IsObject() {
		return a, n.errorf("%s must be an object, not %s", what, n.Brief()).Fix(`write {"result": %s}`, n.Brief())
	}
	var failure, times node
	if err := n.members(what, []string{"args", "result", "error", "times"}, &a.args, &a.result, &failure, &times); err != nil {
		return a, err
	}
	if a.args.given() && !a.args.IsList() {
		return a, a.args.errorf("args must be a list, not %s", a.args.Brief()).Fix("write [%s], with a value for each parameter", a.args.Brief())
	}
	if times.given() {
		count, _ := strconv.ParseFloat(string(times.Text), 64)
		if count < 1 || count > 1<<53 || count != math.Trunc(count) {
			return a, times.errorf("times must be a whole number from 1, not %s", times.Brief()).Fix("leave it out for an answer that is never used up")
		}
		a.times = int64(count)
	}
	if failure.given() && a.result.given() {
		return a, n.errorf("%s has both a result and an error", what).Fix("keep one: beside an error, a plugin sees only zero results")
	} else if failure.given() {
		a.failure, err = readError(failure)
	}
	return a, err
}

func readError(n node) (*marshal.Error, *diag.Error) {
	const forms = `write "MESSAGE" or {"code": "CODE", "message": "MESSAGE"}, or leave it out if the call succeeds`
	code, message := node{}, n
	if n.IsObject() {
		message = node{}
		if err := n.members("an error", []string{"code", "message"}, &code, &message); err != nil {
			return nil, err
		}
		if !message.given() {
			return nil, n.errorf("the error has no message").Fix(forms)
		}
	}
	// A host's error has this code unless it is given another.
	e := &marshal.Error{Code: string(diag.BindingFailed)}
	for _, part := range []struct {
		node
		into *string
	}{{code, &e.Code}, {message, &e.Message}} {
		if part.given() && (!part.IsString() || json.Unmarshal(part.Text, part.into) != nil) {
			return nil, part.errorf("%s must be a string, not %s", part.Key, part.Brief()).Fix(forms)
		}
	}
	return e, nil
}
