package vet

import (
	"bytes"
	"go/ast"
	"go/token"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/cordon/cordon/internal/diag"
	"github.com/cordon/cordon/internal/frontend/contract"
	"github.com/cordon/cordon/internal/frontend/load"
)

func (p *subject) reportTypo(typo contract.Typo) {
	c := typo.Comment
	d := analysis.Diagnostic{Pos: c.Pos(), End: c.End(), Category: string(typo.Err.Code), Message: typo.Err.Error()}
	if typo.Meant != "" && p.endsLine(c) {
		d.SuggestedFixes = []analysis.SuggestedFix{{
			Message:   "Write " + typo.Meant,
			TextEdits: []analysis.TextEdit{{Pos: c.Pos(), End: c.End(), NewText: []byte(typo.Meant)}},
		}}
	}
	p.Report(d)
}

// endsLine reports whether a line comment in c's place would swallow no code.
func (p *subject) endsLine(c *ast.Comment) bool {
	file := p.Fset.File(c.Pos())
	text, err := p.ReadFile(file.Name())
	if err != nil || len(text) != file.Size() {
		return false
	}
	rest, _, _ := bytes.Cut(text[file.Offset(c.End()):], []byte("\n"))
	return len(bytes.TrimSpace(rest)) == 0
}

// reportAll reports a build's errors. prog is nil if it did not load.
func (p *subject) reportAll(errs diag.List, prog *load.Program) {
	for _, e := range errs {
		pos, own := p.locate(e, prog)
		if own {
			e.Pos = ""
		}
		p.Report(analysis.Diagnostic{Pos: pos, Category: string(e.Code), Message: e.Error()})
	}
}

var positionForm = regexp.MustCompile(`^(.+?):(\d+)(?::(\d+))?$`)

// locate returns an error's own place if that is in the package. If not, it
// returns the import that leads there, or else the package clause.
func (p *subject) locate(e *diag.Error, prog *load.Program) (pos token.Pos, own bool) {
	m := positionForm.FindStringSubmatch(e.Pos)
	if m == nil || prog == nil {
		return p.files[0].Name.Pos(), false
	}
	line, _ := strconv.Atoi(m[2])
	column, _ := strconv.Atoi(m[3])
	chain := prog.Chain(packageWith(prog, m[1]))
	for _, file := range p.files {
		tf := p.Fset.File(file.FileStart)
		if len(chain) == 1 && filepath.Base(tf.Name()) == path.Base(m[1]) && line > 0 && line <= tf.LineCount() {
			if column == 0 {
				return p.mention(file, line, e.Message), true
			}
			return tf.LineStart(line) + token.Pos(column-1), true
		}
		for _, spec := range file.Imports {
			if len(chain) > 1 && p.imported(spec).Path() == chain[1] {
				return spec.Pos(), false
			}
		}
	}
	return p.files[0].Name.Pos(), false
}

// packageWith returns the package that has the file which errors call name, or nil.
func packageWith(prog *load.Program, name string) *load.Package {
	for _, pkg := range prog.Packages {
		for _, file := range pkg.Files {
			if prog.Position(file.Package).Filename == name {
				return pkg
			}
		}
	}
	return nil
}

// mention returns where a line names the symbol that begins a message, or else
// the line's first name. The IR, on which rules are checked, has no columns.
func (p *subject) mention(file *ast.File, line int, message string) token.Pos {
	symbol, _, _ := strings.Cut(message, " ")
	tf := p.Fset.File(file.FileStart)
	var first token.Pos
	for n := range ast.Preorder(file) {
		if id, ok := n.(*ast.Ident); ok && tf.PositionFor(id.Pos(), false).Line == line {
			if strings.HasSuffix(symbol, "."+id.Name) {
				return id.Pos()
			} else if !first.IsValid() {
				first = id.Pos()
			}
		}
	}
	return max(first, tf.LineStart(line))
}
