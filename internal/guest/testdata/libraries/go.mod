module libraries

go 1.26

require (
	github.com/Masterminds/semver/v3 v3.5.0
	github.com/gobwas/glob v1.1.0
	github.com/google/uuid v1.6.0
	github.com/shopspring/decimal v1.6.0
	go.yaml.in/yaml/v3 v3.0.6
)
