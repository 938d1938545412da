version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    errcheck:
      exclude-functions:
        # Closing what was only read can't lose data. Writers check their own Close.
        - (*os.File).Close
        - (*failshut/payloadlog.Reader).Close
        - (*github.com/gofrs/flock.Flock).Close

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - failshut

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
