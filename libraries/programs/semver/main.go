package main

import (
	"encoding/json"
	"fmt"
	"sort"

	"github.com/Masterminds/semver/v3"
)

func main() {
	var versions semver.Collection
	for _, s := range []string{"1.2.3", "v1.10", "1.2.3-beta.2+build", "2.0.0-rc.1", "0.9", "1.x.y"} {
		if v, err := semver.NewVersion(s); err != nil {
			fmt.Println(s, err)
		} else {
			versions = append(versions, v)
		}
	}
	sort.Sort(versions)
	c, err := semver.NewConstraint(">= 1.2, < 2 || ~0.8")
	for _, v := range versions {
		ok, why := c.Validate(v)
		fmt.Println(v, v.IncMinor(), ok, why)
	}
	text, _ := json.Marshal(versions)
	fmt.Println(string(text), err)
}
