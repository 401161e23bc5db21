package contract

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon/internal/diag"
)

var (
	fset    = token.NewFileSet()
	imports = importer.ForCompiler(fset, "gc", nil)
)

func position(pos token.Pos) string { return fset.Position(pos).String() }

func read(t *testing.T, name, src string) (*Set, error) {
	t.Helper()
	return Read([]Package{check(t, name, src)}, position)
}

func check(t *testing.T, name, src string) Package {
	t.Helper()
	file, err := parser.ParseFile(fset, name, src, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	p := Package{Files: []*ast.File{file}, Info: &types.Info{Defs: map[*ast.Ident]types.Object{}}}
	if p.Types, err = (&types.Config{Importer: imports}).Check("example.com/p", fset, p.Files, p.Info); err != nil {
		t.Fatal(err)
	}
	return p
}

// Each file in testdata has an error on exactly those lines that end in an ERROR comment.
func TestErrors(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no test files")
	}
	expectation := regexp.MustCompile(` // ERROR "(.*)"$`)
	for _, path := range files {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			want := map[string]string{}
			lines := strings.Split(strings.ReplaceAll(string(data), "\r", ""), "\n")
			for i, line := range lines {
				if m := expectation.FindStringSubmatch(line); m != nil {
					want[fmt.Sprintf("%s:%d", name, i+1)] = m[1]
					lines[i] = strings.TrimSuffix(line, m[0])
				}
			}
			_, err = read(t, name, strings.Join(lines, "\n"))
			list, _ := errors.AsType[diag.List](err)
			for _, e := range list {
				line := e.Pos[:strings.LastIndex(e.Pos, ":")]
				if text, ok := want[line]; !ok || !strings.Contains(e.Error(), text) || e.Code != diag.BuildDirective || e.Remedy == "" {
					t.Errorf("unexpected error: %v", e)
					continue
				}
				delete(want, line)
			}
			for line, text := range want {
				t.Errorf("%s: missing error: %s", line, text)
			}
		})
	}
}

const world = `//cordon:namespace acme.game
package p

import "context"

//cordon:service
//cordon:version 2.1
type World interface {
	Base
	Monster(ctx context.Context, id int) Monster
	//cordon:id game.boss
	Boss(id string) Monster

	// Spawn has every directive.
	//
	//cordon:capability world.spawn HostStateWrite, allocates|Cpu // and a remark
	//cordon:id game.spawn
	//cordon:version 3.4.5
	//cordon:async
	//cordon:safety dangerous
	//cordon:cost 1_000 in=2 out=3 calls=4
	//cordon:resource cell:{at.X}/{kind}
	Spawn(ctx context.Context, kind string, at struct{ X int }) (string, error)
}

type Base interface {
	//cordon:capability none Cpu
	Square(int) int
}

type (
	//cordon:service
	//cordon:namespace other
	Monster interface {
		//cordon:capability monster.hit HostStateWrite
		//cordon:resource id
		Hit(damage int)
	}
)
`

func TestBindings(t *testing.T) {
	want := []string{
		`game.boss.Hit(id damage) 1.0 "monster.hit" HostStateWrite resource "{0}" "" {0 0 0 0} false`,
		`host.acme.game.World.Monster.Hit(id damage) 1.0 "monster.hit" HostStateWrite resource "{0}" "" {0 0 0 0} false`,
		`game.spawn(kind at) 3.4 "world.spawn" Cpu|Allocates|HostStateWrite resource "cell:{1.X}/{0}" "dangerous" {1000 2 3 4} true`,
		`host.acme.game.World.Square() 2.1 "" Cpu none "" "" {0 0 0 0} false`,
		`host.other.Monster.Hit(damage) 1.0 "monster.hit" HostStateWrite resource "" "" {0 0 0 0} false`,
	}
	for name, src := range map[string]string{"unix": world, "windows": "\uFEFF" + strings.ReplaceAll(world, "\n", "\r\n")} {
		set, err := read(t, "world.go", src)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, svc := range set.Services {
			for _, b := range svc.Bindings {
				var params []string
				for _, p := range b.Params() {
					params = append(params, p.Name())
				}
				m := b.Leaf()
				got = append(got, fmt.Sprintf("%s(%s) %d.%d %q %v %s %q %q %v %v", b.ID, strings.Join(params, " "),
					m.Major, m.Minor, m.Capability, m.Effects, m.Audit, b.Resource, m.Safety, m.Cost, m.Async))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got\n%s\nwant\n%s", name, strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	}
}
