version: "2"
run:
  tests: true
  allow-serial-runners: true
  build-tags: [pi]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    misspell:
      ignore-rules: [mosquitto]
  exclusions:
    rules:
      # Closing something that was only read, or is being abandoned, has no useful failure.
      - linters: [errcheck]
        text: "\\.Close` is not checked"
formatters:
  enable: [gofmt]
