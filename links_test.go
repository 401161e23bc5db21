package cordon_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fenced   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan = regexp.MustCompile("`[^`\n]*`")
	link     = regexp.MustCompile(`(?m)\]\(([^)\s]+)|^\[[^]]+\]: +(\S+)`)
	heading  = regexp.MustCompile(`(?m)^#+ +(.*\S)`)
	notSlug  = regexp.MustCompile(`\]\([^)]*\)|[^\pL\pN _-]`)
)

// anchors returns those that GitHub gives to a page's headings.
func anchors(page []byte) (all []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllSubmatch(fenced.ReplaceAll(page, nil), -1) {
		slug := strings.ReplaceAll(strings.ToLower(notSlug.ReplaceAllString(string(match[1]), "")), " ", "-")
		if seen[slug]++; seen[slug] > 1 {
			slug = fmt.Sprint(slug, "-", seen[slug]-1)
		}
		all = append(all, slug)
	}
	return all
}

// brokenLinks returns the relative links of a tree's Markdown files that lead nowhere, and how many it followed.
func brokenLinks(t *testing.T, tree fs.FS) (broken []string, followed int) {
	check(t, fs.WalkDir(tree, ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && name != "." && (d.Name() == "testdata" || d.Name()[0] == '.') {
			return fs.SkipDir
		} else if err != nil || path.Ext(name) != ".md" {
			return err
		}
		page, err := fs.ReadFile(tree, name)
		for _, match := range link.FindAllSubmatch(codeSpan.ReplaceAll(fenced.ReplaceAll(page, nil), nil), -1) {
			target := string(match[1]) + string(match[2])
			if strings.Contains(target, ":") {
				continue
			}
			followed++
			file, anchor, _ := strings.Cut(target, "#")
			if file == "" {
				file = path.Base(name)
			}
			file = path.Join(path.Dir(name), file)
			_, missing := fs.Stat(tree, file)
			text, _ := fs.ReadFile(tree, file) // a directory has no anchors
			if missing != nil || anchor != "" && !slices.Contains(anchors(text), anchor) {
				broken = append(broken, name+": "+target)
			}
		}
		return err
	}))
	return broken, followed
}

func TestLinksResolve(t *testing.T) {
	broken, followed := brokenLinks(t, os.DirFS("."))
	for _, link := range broken {
		t.Errorf("%s leads nowhere", link)
	}
	if followed < 100 {
		t.Errorf("found only %d links", followed)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	broken, followed := brokenLinks(t, fstest.MapFS{
		"a.md":   {Data: []byte("# Top\r\n[x](d/b.md#the-run-flag-1) [x](#top) [x](d) `f[T](x)` [x](https://example.com)\n[`x`](c.md) [x](d/b.md#code)")},
		"d/b.md": {Data: []byte("## The `run` flag\n## The run flag?\n```\n# code\nf[T](x)\n```\n[x](../a.md) [x](a.md)\n[r]: #top\n")},
	})
	equal(t, strings.Join(broken, ", "), "a.md: c.md, a.md: d/b.md#code, d/b.md: a.md, d/b.md: #top")
	equal(t, followed, 8)
}

// sourceTree returns the Go files, templates and scripts of the checkout, by name.
func sourceTree(t *testing.T) map[string]string {
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS("."), ".", func(name string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == ".git" && d.IsDir(), name == ".ci/bin":
			return fs.SkipDir
		case d.Type().IsRegular() && (path.Dir(name) == ".ci" || slices.Contains([]string{".go", ".tmpl", ".txtar"}, path.Ext(name))):
			files[name] = read(t, name)
		}
		return nil
	}))
	return files
}

func TestCodeNamesOnlyPagesThatExist(t *testing.T) {
	page, found := regexp.MustCompile(`\bdocs/[a-z-]+\.md\b`), 0
	for name, text := range sourceTree(t) {
		for _, target := range page.FindAllString(text, -1) {
			found++
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s names %s: %v", name, target, err)
			}
		}
	}
	if found < 10 {
		t.Errorf("found only %d names of pages", found)
	}
}

func TestPromisesNameTestsThatExist(t *testing.T) {
	sources := slices.Collect(maps.Values(sourceTree(t)))
	cited := regexp.MustCompile("`((?:Test|Fuzz)\\w+)`").FindAllStringSubmatch(read(t, "docs/security.md"), -1)
	for _, match := range cited {
		if !slices.ContainsFunc(sources, func(text string) bool { return strings.Contains(text, "\nfunc "+match[1]+"(") }) {
			t.Errorf("docs/security.md cites %s, which no file declares", match[1])
		}
	}
	if len(cited) < 20 {
		t.Errorf("found only %d tests", len(cited))
	}
}

func TestREADMEListsEveryPage(t *testing.T) {
	_, contents, _ := strings.Cut(read(t, "README.md"), "\n## Documentation")
	pages, err := os.ReadDir("docs")
	check(t, err)
	for _, page := range pages {
		if !strings.Contains(contents, "](docs/"+page.Name()+")") {
			t.Errorf("README.md does not list docs/%s", page.Name())
		}
	}
}
