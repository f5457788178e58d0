version: "2"
linters:
  enable:
    - bodyclose
    - errorlint
    - misspell
    - nilerr
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets:
      - std-error-handling
  settings:
    misspell:
      locale: UK
      mode: restricted
formatters:
  enable:
    - gofmt
    - goimports
