package programs

import "encoding/json"

const deployment = `{
	"kind": "Deployment",
	"metadata": {"name": "checkout", "generation": 0, "labels": {"app": "checkout", "tier": "web", "team": "payments"}},
	"spec": {
		"replicas": 3, "paused": false, "strategy": null,
		"containers": [
			{"name": "server", "image": "registry.example.org/checkout:1.42.0", "args": ["--listen", ":8080", "--motd", "caf\u00e9 \"open\""],
				"ports": [{"port": 8080, "protocol": "TCP"}, {"port": 9090, "protocol": "TCP"}], "limits": {"cpu": 1.5, "memory": 536870912}},
			{"name": "proxy", "image": "registry.example.org/proxy:3.1", "args": [],
				"ports": [{"port": 443, "protocol": "TCP"}], "limits": {"cpu": 0.25, "memory": 67108864}}
		]
	},
	"status": {"ready": true, "conditions": [{"type": "Available", "since": "2025-03-12T10:00:00Z"}, {"type": "Progressing", "since": "2025-03-12T09:58:31Z"}]}
}`

// JSONTree decodes a document into maps, edits it and encodes it, n times, and returns a checksum.
func JSONTree(n int) int {
	data, sum := []byte(deployment), 0
	for i := range n {
		var doc map[string]any
		err := json.Unmarshal(data, &doc)
		if err != nil {
			panic(err)
		}
		sum += weigh(doc)
		doc["metadata"].(map[string]any)["generation"] = i
		if data, err = json.Marshal(doc); err != nil {
			panic(err)
		}
		sum += len(data)
	}
	return sum
}

func weigh(value any) (sum int) {
	switch v := value.(type) {
	case map[string]any:
		for key, field := range v {
			sum += len(key) + weigh(field)
		}
	case []any:
		for i, element := range v {
			sum += (i + 1) * weigh(element)
		}
	case string:
		sum = len(v)
	case float64:
		sum = int(v * 4)
	case bool:
		if v {
			sum = 1
		}
	}
	return sum
}
