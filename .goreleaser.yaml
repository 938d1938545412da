version: 2
project_name: failshut

builds:
  - &program
    id: failshut
    main: ./cmd/failshut
    binary: failshut
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X failshut/shim.release={{ .Version }}"]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: failshut-shim
    main: ./cmd/failshut-shim
    binary: failshut-shim

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, CHANGELOG.md, LICENSE, docs/*]

nfpms:
  - formats: [deb]
    maintainer: The failshut authors
    description: Makes coding agents' hooks fail the right way, and proves that they are alive
    license: MIT
    section: devel
    contents:
      - src: LICENSE
        dst: /usr/share/doc/failshut/copyright
      - src: docs/*
        dst: /usr/share/doc/failshut/

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "0.0.0-snapshot.{{ .ShortCommit }}"

changelog:
  disable: true
