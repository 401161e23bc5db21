package main

import (
	"io"
	"os"
	"strings"
	"testing"
)

func edit(t *testing.T, path, old, replacement string) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	save(t, path, strings.Replace(string(text), old, replacement, 1))
}

func TestWatchSource(t *testing.T) {
	enterArchive(t)
	save(t, "site.yaml", "Name: Ada")
	s := startServe(t, "--watch", "--settings", "site.yaml", "site")
	then := func(logged, body string) {
		t.Helper()
		s.log.await(t, logged)
		expect(t, "after "+logged, s.get(t, "/new/page").body, body)
	}

	edit(t, "site/words/words.go", "hello", "howdy")
	then("msg=replaced", "howdy Ada")
	save(t, "site/pages/new/page", "!")
	then("msg=replaced", "howdy Ada!")

	save(t, "site/words/words.go", "package words\nimport \"example.com/site/words/more\"\nconst Greeting = more.Word\n")
	then(`old version serves on.*\ncordon: .*build\.`, "howdy Ada!")
	save(t, "site/words/more/more.go", "package more\nconst Word = `hi`\n")
	then("msg=replaced", "hi Ada!")

	edit(t, "site/go.mod", "module", "modul")
	then("old version serves on", "hi Ada!")
	edit(t, "site/go.mod", "modul", "module")
	then("msg=unchanged", "hi Ada!")

	save(t, "site.yaml", "Name: Bob")
	then("msg=configured", "hi Bob!")
	save(t, "site.yaml", "Name: [")
	then(`old settings stay.*\ncordon: site.yaml:`, "hi Bob!")

	// Settings that came too early wait for their source.
	save(t, "site.yaml", "Name: Cy\nAge: 3")
	then(`old settings stay.*\ncordon: .*Age`, "hi Bob!")
	edit(t, "site/site.go", `struct{ Name string }{"nobody"}`, "struct{ Name string; Age int }{}")
	then("msg=replaced", "hi Cy!")

	// And the other way round.
	edit(t, "site/site.go", "Age int", "Year int")
	then("old version serves on", "hi Cy!")
	save(t, "site.yaml", "Name: Di\nYear: 3")
	then("msg=replaced", "hi Di!")
}

func TestWatchPackage(t *testing.T) {
	enterArchive(t)
	build := func(target string) {
		expect(t, "build", newApp(io.Discard, io.Discard).execute(t.Context(), []string{"build", "-o", "p.cordon", target}), 0)
	}
	build("mark.go")
	s := startServe(t, "--watch", "p.cordon", "published")
	then := func(logged, mark string) {
		t.Helper()
		s.log.await(t, logged)
		expect(t, "after "+logged, s.get(t, "/").header.Get("Marks"), mark)
	}

	save(t, "p.cordon", "half a file")
	then(`cordon: package\.`, "default")
	build("site")
	then("put it last", "default")
	edit(t, "mark.go", "default", "second")
	build("mark.go")
	then("msg=replaced", "second")

	edit(t, "published/.traefik.yml", "NO", "SE")
	s.log.await(t, "msg=configured plugin=published")
	expect(t, "new testData", s.get(t, "/").header.Get("Stamp"), "{SE 1.10 007 31 7}")
	edit(t, "published/vendor/example.com/dep/dep.go", "Stamp", "Seal")
	s.log.await(t, "msg=replaced plugin=published")
	expect(t, "a vendored change", s.get(t, "/").header.Get("Seal"), "{SE 1.10 007 31 7}")
}
