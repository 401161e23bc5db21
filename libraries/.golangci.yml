version: "2"
linters:
  default: standard
  exclusions:
    presets:
      - std-error-handling
    paths:
      - programs/ # their output is the check
