package main

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A report is results as Markdown.
type report struct {
	strings.Builder
	results
	peers          []peer
	traefikVersion string // empty if it was not measured
}

func (r *report) heading(args []string, rounds int) {
	processor := "an unknown processor"
	if info, err := os.ReadFile("/proc/cpuinfo"); err == nil {
		if m := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); m != nil {
			processor = string(m[1])
		}
	}
	fmt.Fprintf(r, "Measured by `%s` on %d cores of %s, with %s for %s/%s. Rounds: %d.\n",
		strings.Join(append([]string{"go run -C bench ."}, args...), " "),
		runtime.NumCPU(), processor, runtime.Version(), runtime.GOOS, runtime.GOARCH, rounds)
}

func (r *report) table(title, caption string, columns ...string) {
	fmt.Fprintf(r, "\n### %s\n\n%s\n\n", title, caption)
	r.row(columns...)
	r.row(slices.Repeat([]string{"---"}, len(columns))...)
}

func (r *report) row(cells ...string) { fmt.Fprintf(r, "| %s |\n", strings.Join(cells, " | ")) }

func fmtTime(ns float64) string     { return scaled(ns, 1000, " ns", " µs", " ms", " s") }
func fmtSize(bytes float64) string  { return scaled(bytes, 1024, " B", " KiB", " MiB", " GiB") }
func fmtRatio(ratio float64) string { return scaled(ratio, 1, "×") }
func fmtPercent(v float64) string   { return scaled(100*v, 1, "%") }
func fmtCount(n float64) string     { return trimZeros(scaled(n, 1, "")) }

// scaled prints about three digits of v in the largest unit that fits, or a dash for NaN.
func scaled(v, step float64, units ...string) string {
	if math.IsNaN(v) {
		return "-"
	}
	for v >= step && len(units) > 1 {
		v, units = v/step, units[1:]
	}
	decimals := 0
	if v < 10 {
		decimals = 2
	} else if v < 100 {
		decimals = 1
	}
	return strconv.FormatFloat(v, 'f', decimals, 64) + units[0]
}

var trailingZeros = regexp.MustCompile(`(\.\d*[1-9])0+\b|\.0+\b`)

func trimZeros(s string) string { return trailingZeros.ReplaceAllString(s, "$1") }

const (
	beginMarker = "<!-- begin bench -->"
	endMarker   = "<!-- end bench -->"
)

// aroundTables returns a file's text outside its markers.
func aroundTables(file string) (before, after string, err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return "", "", err
	}
	before, rest, _ := strings.Cut(string(data), beginMarker)
	_, after, ok := strings.Cut(rest, endMarker)
	if !ok {
		return "", "", fmt.Errorf("%s has no place for the tables: add the lines %s and %s", file, beginMarker, endMarker)
	}
	return before, after, nil
}

func replaceTables(file, tables string) error {
	before, after, err := aroundTables(file)
	if err != nil {
		return err
	}
	text := beginMarker + "\n" + tables + endMarker
	if strings.HasSuffix(before, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return os.WriteFile(file, []byte(before+text+after), 0o644)
}
