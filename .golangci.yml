version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usetesting
    - wastedassign
  settings:
    # Imports run one way; docs/architecture.md draws them.
    depguard:
      rules:
        library:
          files: ["**/compiler/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/shaderdb/shaderdb/compiler]
        front-ends:
          files: ["**/compiler/front/**", "!$test"]
          deny:
            - { pkg: github.com/shaderdb/shaderdb/compiler/target, desc: front ends know no target }
        targets:
          files: ["**/compiler/target/**", "!$test"]
          deny:
            - { pkg: github.com/shaderdb/shaderdb/compiler/front, desc: targets know no front end }
        shared-layers:
          files: ["**/compiler/{ir,opt,lower,link,interp,mach,gpu}/**", "!$test"]
          deny:
            - { pkg: github.com/shaderdb/shaderdb/compiler/target/, desc: "shared code asks a target's capabilities, never its name" }
            - { pkg: github.com/shaderdb/shaderdb/compiler/front, desc: shared code knows no front end }
        simulators:
          files: ["**/compiler/target/*/sim/**", "!$test"]
          deny:
            - { pkg: github.com/shaderdb/shaderdb/compiler/mach, desc: a simulator knows nothing of the compiler }
            - { pkg: github.com/shaderdb/shaderdb/compiler/target/adreno$, desc: a simulator knows nothing of the compiler }
            - { pkg: github.com/shaderdb/shaderdb/compiler/target/r600$, desc: a simulator knows nothing of the compiler }
            - { pkg: github.com/shaderdb/shaderdb/compiler/target/rogue$, desc: a simulator knows nothing of the compiler }
            - { pkg: github.com/shaderdb/shaderdb/compiler/target/mali400$, desc: a simulator knows nothing of the compiler }
            - { pkg: github.com/shaderdb/shaderdb/compiler/target/vivante$, desc: a simulator knows nothing of the compiler }
            - { pkg: github.com/shaderdb/shaderdb/compiler/target/xe$, desc: a simulator knows nothing of the compiler }
        reports:
          files: ["**/reports/**", "!$test"]
          deny:
            - { pkg: github.com/shaderdb/shaderdb/compiler, desc: reports read results and never the compiler }
    misspell:
      ignore-rules: [analyses]
  exclusions:
    generated: strict
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
