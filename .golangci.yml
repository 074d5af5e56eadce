version: "2"
linters:
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - forcetypeassert
    - ginkgolinter
    - gochecknoinits
    - gocritic
    - gosec
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        everywhere:
          deny:
            - {pkg: github.com/openshift/library-go, desc: ties an embedder to one OpenShift release}
            - {pkg: github.com/openshift/client-go, desc: ties an embedder to one OpenShift release}
            - {pkg: github.com/openshift/hypershift, desc: HyperShift imports netop}
            - {pkg: k8s.io/client-go/util/retry, desc: it takes a time-out for a success; use example.com/internal/retry}
        pure:
          files: ["**/netop/config/**", "**/netop/render/**", "**/netop/internal/operand/**", "**/netop/internal/rollout/**", "**/netop/internal/decide/**", "!$test"]
          deny:
            - {pkg: context, desc: a pure package takes no context}
            - {pkg: k8s.io/utils/clock, desc: a pure package takes no clock}
            - {pkg: sigs.k8s.io/controller-runtime, desc: a pure package takes no client}
            - {pkg: example.com/internal/kube, desc: a pure package takes no client}
        # Three floors: the operator, the public packages under it, and the plumbing. Imports point down.
        plumbing:
          files: ["${base-path}/internal/**", "!**/internal/testing/stage/**", "!$test"]
          deny:
            - {pkg: example.com/netop, desc: the plumbing knows nothing of the floors above it}
            - {pkg: github.com/openshift/api/network, desc: the plumbing knows no networking}
        middle:
          files: ["**/netop/{config,render,plugin,apply,status,observe,release,catalog,nspolicy}/**", "!**/testing/**", "!$test"]
          deny:
            - {pkg: example.com/netop$, desc: this package is below the operator}
            - {pkg: example.com/netop/internal, desc: this package is below the operator}
            - {pkg: example.com/netop/fleet, desc: this package is below the operator}
            - {pkg: example.com/netop/sdn, desc: this package is below the operator}
        operator:
          files: ["${base-path}/netop/**", "!**/netop/{observe,release,catalog,nspolicy}/**", "!$test"]
          deny:
            - {pkg: example.com/netop/observe, desc: the operator imports no companion}
            - {pkg: example.com/netop/release, desc: the operator imports no companion}
            - {pkg: example.com/netop/catalog, desc: the operator imports no companion}
            - {pkg: example.com/netop/nspolicy, desc: the operator imports no companion}
        examples:
          files: ["${base-path}/examples/**"]
          deny:
            - {pkg: example.com/internal, desc: a copy of the folder must build in another module}
            - {pkg: example.com/examples, desc: a copy of the folder must build in another module}
        independent:
          files: ["**/netop/config/**", "**/netop/render/**", "**/netop/apply/**", "**/netop/status/**", "!$test"]
          deny:
            - {pkg: example.com/netop/config, desc: each of these packages is useful without the others}
            - {pkg: example.com/netop/render, desc: each of these packages is useful without the others}
            - {pkg: example.com/netop/apply, desc: each of these packages is useful without the others}
            - {pkg: example.com/netop/status, desc: each of these packages is useful without the others}
        library:
          files: ["**/netop/**", "!**/cmd/**", "!**/examples/**", "!**/envtest/**", "!**/testing/**", "!$test"]
          deny:
            - {pkg: example.com/envtest, desc: importing netop must not link the harness}
            - {pkg: github.com/onsi, desc: importing netop must not link Ginkgo}
            - {pkg: k8s.io/klog, desc: take the logger from the context}
    forbidigo:
      forbid:
        - {pattern: '^os\.(Getenv|LookupEnv|Environ|Exit)$', msg: only a main package reads the environment or exits}
        - {pattern: '^time\.Sleep$', msg: wait for an event}
    revive:
      enable-default-rules: true
      rules:
        - {name: dot-imports, disabled: true}
  exclusions:
    presets: [common-false-positives, std-error-handling]
    rules:
      - {path: '^(cmd|examples|envtest)/|/testing/|_test\.go$', linters: [forbidigo], text: 'os\.'}
      - {path: '_test\.go$|/testing/', linters: [gosec, forcetypeassert, containedctx, unparam]}
      - {path: '/testing/', linters: [staticcheck], text: 'ST1001'} # Ginkgo's dot imports
      - {path: 'example_test\.go$', linters: [errcheck], text: '(cluster|prepared)\.Stop'}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
