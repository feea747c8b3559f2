# `make test` needs only Go. The targets that use a real control plane, golangci-lint
# or actionlint take them from KUBEBUILDER_ASSETS; `make tools` fills that folder.
KUBEBUILDER_ASSETS ?= $(CURDIR)/.tools/bin
export KUBEBUILDER_ASSETS

GOLANGCI_LINT ?= $(firstword $(wildcard $(KUBEBUILDER_ASSETS)/golangci-lint) golangci-lint)
MODULES := $(patsubst %/go.mod,%,$(shell find . -name go.mod -not -path '*/testdata/*' -not -path './.tools/*'))
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORM = $(shell go env GOOS)-$(shell go env GOARCH)
SOAK := go test -count=1 -timeout 0 ./internal/checks/soak

.PHONY: test build lint vet compat tools determinism race fuzz soak table bench conformance realcluster confirm programs servers browser manual thirdparty survey newest versions dist

test:
	go test -vet=off -timeout 30m ./...
	cd examples/widgets && go test -vet=off ./...

build:
	go build -ldflags '-X github.com/reconsim/reconsim/internal/cli.version=$(VERSION)' -o bin/ ./cmd/reconsim

lint:
	for module in $(MODULES); do (cd $$module && $(GOLANGCI_LINT) run --config $(CURDIR)/.golangci.yml ./...) || exit; done

vet:
	go vet -tags realcluster,manual,versions,servers ./...

# The exported API, against that of the release.
RELEASED ?= e81a57a
compat:
	.ci/compat $(RELEASED)

tools:
	micromamba create -y -q -p $(patsubst %/bin,%,$(KUBEBUILDER_ASSETS)) -c conda-forge \
		kubernetes-server=1.34 kubernetes-client=1.34 etcd golangci-lint actionlint postgresql redis-server

# Each seed of the first two incidents, twice.
SEEDS ?= 5000
determinism:
	$(SOAK) -run 'OneTrace/(webhook-denial|finalizer-rename)/^(bug|fixed)$$' -twice $(SEEDS)

race:
	go test -race -vet=off -timeout 0 ./sim/... ./internal/checks/soak

# The readers of scenario and replay files, on mangled input.
FUZZTIME ?= 2m
fuzz:
	for reader in Scenario Replay; do go test -vet=off -run '^$$' -fuzz Fuzz$$reader -fuzztime $(FUZZTIME) -fuzzminimizetime 10x ./scenarios || exit; done

# The catalogue at full size. It takes some hours of processor time.
soak: determinism
	$(SOAK) -clean 5000 -twice 2000 -starts 20 -replays 100

table:
	$(SOAK) -run BugsAreFound -starts 20 -table $(CURDIR)/docs/catalogue.md

# The output is in benchstat's format. The comparisons with envtest are skipped
# where KUBEBUILDER_ASSETS has no control plane.
BENCH ?= .
bench:
	KUBEBUILDER_ASSETS=$(dir $(wildcard $(KUBEBUILDER_ASSETS)/kube-apiserver)) \
		go test -run '^$$' -bench '$(BENCH)' -benchtime 3s -cpu 1 -timeout 0 ./internal/checks/bench

REQUESTS ?= 20000
conformance:
	RECONSIM_REQUESTS=$(REQUESTS) go test -count=1 -timeout 0 -vet=off -tags realcluster -run RandomRequests ./internal/checks/conformance

realcluster:
	go test -count=1 -vet=off -tags realcluster -run 'Deploy|Kubectl' ./internal/search/hunt ./internal/cluster/serve ./internal/cli

CONFIRM ?= .
confirm:
	go test -count=1 -timeout 0 -vet=off -tags realcluster -run '$(CONFIRM)' ./internal/search/confirm

# Programs on the oldest controller-runtime, and on the newest Go.
programs:
	go test -count=1 -timeout 0 -vet=off -tags versions -run 'Oldest|Newest' ./internal/checks/programs

# A planted leak on a real PostgreSQL, and on a real Redis.
servers:
	PATH="$(KUBEBUILDER_ASSETS):$$PATH" go test -count=1 -vet=off -tags servers -run 'PostgreSQL|Redis' ./internal/checks/servers

browser:
	cd internal/output/report/browsertest && go test -count=1 -vet=off -tags browser ./...

# Every shell snippet of the manual, on the last commit.
manual:
	go test -count=1 -timeout 0 -vet=off -tags manual -v ./internal/checks/manual

thirdparty:
	cd examples/thirdparty && go test -vet=off ./...

# The figures of the third-party operators: each seed is run twice.
SURVEY ?= 1000
survey:
	cd examples/thirdparty && go test -vet=off -timeout 0 -run '^$$' -bench Seeds -benchtime $(SURVEY)x -cpu 1 ./...

# The tests on the newest controller-runtime. A workspace takes the versions of the
# third-party examples, so that the two share what is compiled.
newest: export GOWORK = $(CURDIR)/bin/newest.work
newest:
	mkdir -p bin && rm -f $(GOWORK)
	go work init $(CURDIR) $(CURDIR)/examples/thirdparty $(CURDIR)/examples/widgets
	go list -m sigs.k8s.io/controller-runtime
	go test -vet=off $$(go list ./... | grep -v checks/programs) # Programs have versions of their own.

# The tests on any other, with the Kubernetes libraries that go with it.
CONTROLLER_RUNTIME ?= v0.24.1
KUBERNETES ?= v0.36.6
versions:
	mkdir -p bin && cp go.mod bin/other.mod && cp go.sum bin/other.sum
	go get -modfile bin/other.mod sigs.k8s.io/controller-runtime@$(CONTROLLER_RUNTIME) \
		$(foreach module,api apiextensions-apiserver apimachinery apiserver client-go component-helpers,k8s.io/$(module)@$(KUBERNETES))
	go test -vet=off -modfile bin/other.mod -mod=mod ./...

dist: build
	mkdir -p dist
	tar -czf dist/reconsim-$(VERSION)-$(PLATFORM).tar.gz README.md docs deploy -C bin reconsim
