package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

func main() {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader("# HELP hits Requests.\n# TYPE hits counter\nhits{code=\"200\"} 1027\nhits{code=\"400\"} 3\n"))
	fmt.Println(len(families), err)
	fmt.Println(expfmt.MetricFamilyToText(os.Stdout, families["hits"]))
}
