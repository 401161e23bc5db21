package programs

import (
	"bufio"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	accessLine = regexp.MustCompile(`^(\d+\.\d+\.\d+\.\d+) - (\S+) \[([^\]]+)\] "([A-Z]+) (\S+) HTTP/[\d.]+" (\d{3}) (\d+) "([^"]*)"$`)
	robot      = regexp.MustCompile(`(?i)bot|crawler|spider`)
	number     = regexp.MustCompile(`/\d+`)

	// logs keeps the input between calls, so that LogScan times only the scan.
	logs = map[int]string{}
)

// LogScan totals the bytes sent for each route in n lines of an access log, and returns a checksum.
func LogScan(n int) int {
	sent := map[string]int{}
	var malformed, robots, failures int
	lines := bufio.NewScanner(strings.NewReader(accessLog(n)))
	for lines.Scan() {
		m := accessLine.FindStringSubmatch(lines.Text())
		if m == nil {
			malformed++
			continue
		}
		method, path, status, agent := m[4], m[5], m[6], m[8]
		if robot.MatchString(agent) {
			robots++
			continue
		}
		if strings.HasPrefix(status, "5") {
			failures++
		}
		size, err := strconv.Atoi(m[7])
		if err != nil {
			panic(err)
		}
		sent[method+" "+number.ReplaceAllString(path, "/:id")] += size
	}
	if err := lines.Err(); err != nil {
		panic(err)
	}
	sum := malformed + 3*robots + 7*failures
	for route, size := range sent {
		sum += len(route) * size
	}
	return sum
}

func accessLog(n int) string {
	if text, ok := logs[n]; ok {
		return text
	}
	methods := []string{"GET", "GET", "POST", "GET", "DELETE"}
	paths := []string{"/api/users/%d", "/api/orders/%d/items", "/static/app.js?v=%d"}
	statuses := []int{200, 200, 304, 200, 404, 200, 503}
	agents := []string{"Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0", "curl/8.5.0", "Mozilla/5.0 (iPhone) Safari/604.1", "ExampleBot/2.1"}
	var b strings.Builder
	for i := range n {
		if i%23 == 22 {
			fmt.Fprintf(&b, "worker %d: upstream closed the connection\n", i%8)
			continue
		}
		fmt.Fprintf(&b, "10.%d.%d.%d - user%d [12/Mar/2025:10:%02d:%02d +0000] \"%s %s HTTP/1.1\" %d %d %q\n",
			i%4, i*13%256, i*101%256, i%97, i/60%60, i%60, methods[i%len(methods)], fmt.Sprintf(paths[i%len(paths)], i*7919%10007),
			statuses[i%len(statuses)], i*631%20000, agents[i%len(agents)])
	}
	logs[n] = b.String()
	return logs[n]
}
