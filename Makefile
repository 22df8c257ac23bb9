# Every build is static, as in the images, so they all share one build cache.
export CGO_ENABLED := 0

# The tests' API servers, kubectl and helm collect garbage less often, to save processor time. A runner under test does not get this.
test-unit test-e2e e2e: export GOGC := 400

TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/agentrun/bin
GENERATED := api config charts
SCRIPTS = $(shell git grep -I --untracked --files-with-matches -e '^\#!/bin/\(ba\)\?sh' -e '^\# shellcheck shell=' -- . ':!*.go' ':!*.md' ':!*testdata*')

# CLUSTER (a kubeconfig) and IMAGE (NAME:TAG) choose an existing cluster over the local one.
export CLUSTER IMAGE RUNTIMES
ifdef CLUSTER
IN_CLUSTER := env AGENTRUN_E2E_KUBECONFIG=$(abspath $(CLUSTER))
else
IN_CLUSTER := $(CURDIR)/hack/cluster exec
endif

SOAK = go test -tags e2e -count 1 -timeout 45m -v -exec '$(IN_CLUSTER)' ./test/soak -seed $(or $(SEED),1) -runs $(RUNS) $(TESTFLAGS)
BENCH = go test ./test/bench -run '^$$' -benchtime 1x $(TESTFLAGS)
CLUSTER_BENCHMARKS := Start|Pods

.PHONY: help tools build images generate prices verify lint test-unit test-race test-realtime test-toolchains test-kernels test-e2e e2e test-upgrade test-kueue test-soak soak test test-cluster dist test-dist bench bench-local bench-cluster deploy demo

help: ## List the targets
	@awk -F ':.*## ' 'NF == 2 && /^[a-z]/ { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

tools: ## Install the pinned tools for lint and test
	hack/tools

build: ## Build the programs into bin/
	go build -ldflags '-X main.version=$(VERSION)' -o bin/ ./cmd/...
	ln -sf kubectl-agentrun bin/kubectl_complete-agentrun

images: ## Build NAME-operator:TAG and NAME-runner:TAG with Docker, for IMAGE=NAME:TAG
	@case '$(IMAGE)' in *:*) ;; *) echo 'set IMAGE=NAME:TAG, such as IMAGE=agentrun:dev' >&2; exit 1 ;; esac
	image='$(IMAGE)'; for target in operator runner; do \
		docker build --target $$target --tag "$${image%:*}-$$target:$${image##*:}" --build-arg 'VERSION=$(VERSION)' \
			$(if $(RUNTIMES),--build-arg 'RUNTIMES=$(RUNTIMES)') . || exit; \
	done

generate: ## Generate the CRDs, RBAC and deep copies
	go generate ./api/... ./controllers/...

prices: ## Refresh the built-in prices from the catalogue of the pinned pi
	hack/tools agents
	go run ./hack/prices $(TOOLS)/pi internal/price/prices.json

verify: ## Fail if generated files, go.mod or go.sum are stale
	hack/verify $(GENERATED)
	go mod tidy -diff

lint: ## Lint the Go code with its tests, the scripts and the chart
	hack/tools lint client
	$(TOOLS)/golangci-lint run ./...
	$(TOOLS)/shellcheck --external-sources --source-path=SCRIPTDIR $(SCRIPTS)
	$(TOOLS)/helm lint --strict --quiet charts/agentrun

test-unit: ## Run the tests that need no cluster; RUN=PATTERN chooses some
	hack/tools agents acp projects forges records client envtest
	go test -timeout 30m -parallel $$(($$(nproc) + 1)) -run '$(value RUN)' $(TESTFLAGS) ./...

test-race: export CGO_ENABLED := 1
test-race: TESTFLAGS += -race
test-race: test-unit ## Run them under the race detector, which needs a C compiler

test-realtime: ## Wait out outages of the model and of git, and a silent build, at their real length, which takes about ten minutes
	hack/tools agents acp
	go test -tags realtime -count 1 -timeout 30m -parallel 36 -run '$(or $(value RUN),TestRealTime)' $(TESTFLAGS) ./test/conformance ./test/workspace

test-toolchains: ## Run every package manager in the sandbox, the slow ones too; it installs Java and Rust
	hack/tools agents projects compilers
	go test -tags toolchains -count 1 -timeout 30m -run '$(value RUN)' $(TESTFLAGS) ./test/toolchains

test-kernels: ## Run the sandbox's suite and whole runs on Linux 6.1 and 6.12, in QEMU
	hack/guest
	go test -tags kernels -count 1 -timeout 3h -run '$(value RUN)' $(TESTFLAGS) ./test/kernels

test-e2e: deploy ## Deploy, then run the end-to-end tests
e2e: ## Run the end-to-end tests on what is deployed; RUN=PATTERN chooses some
test-e2e e2e:
	hack/tools forges records
	go test -tags e2e -count 1 -timeout 45m -parallel 4 -exec '$(IN_CLUSTER)' -run '$(value RUN)' $(TESTFLAGS) ./test/e2e

test-upgrade: ## Upgrade the local cluster from the commit FROM while runs are live
	hack/test-upgrade '$(FROM)' $(TESTFLAGS)

test-kueue: deploy ## Queue and preempt runs with the real Kueue, on the local cluster
	hack/tools kueue
	go test -tags kueue -count 1 -timeout 20m -exec '$(IN_CLUSTER)' $(TESTFLAGS) ./test/kueue

# The tests on the cluster often wait, and the others use the processors meanwhile.
test: ## Run all tests
	$(MAKE) --no-print-directory --jobs 2 test-unit $(if $(CLUSTER),test-e2e,test-cluster)

test-cluster: test-e2e
	$(SOAK)

test-cluster test-soak: RUNS = 0
test-soak: deploy ## Put one run under each fault of the soak
	$(SOAK)

soak: RUNS = 200
soak: deploy ## Put 200 runs on the local cluster while things break; SEED=N chooses the plan
	$(SOAK)

dist: ## Package the programs, the chart, a manifest and the images into dist/; VERSION and REGISTRY name them
	VERSION='$(VERSION)' REGISTRY='$(REGISTRY)' hack/dist

test-dist: dist deploy ## Install what is in dist/ on the local cluster, and try it
	go test -tags e2e -count 1 -timeout 45m -exec '$(IN_CLUSTER)' -run '$(value RUN)' $(TESTFLAGS) ./test/dist

bench: bench-local ## Measure speed and memory beside peers; RUN=PATTERN chooses local ones
	$(if $(value RUN),,$(MAKE) --no-print-directory bench-cluster)

# These come first, because a cluster on the same machine is never idle.
bench-local:
	hack/tools envtest records bench
	$(BENCH) -bench '$(or $(value RUN),.)' -skip '$(CLUSTER_BENCHMARKS)'

bench-cluster: deploy
	$(BENCH) -bench '$(CLUSTER_BENCHMARKS)' -exec '$(IN_CLUSTER)'

deploy: ## Start the local cluster, build and load the images, and install the chart
	hack/deploy $(HELMFLAGS)

demo: deploy ## Watch claude-code turn an issue into a pull request, on the local cluster and a real Gitea
	hack/tools forges
	go build -o bin/ ./test/fakemodel/cmd/fakemodel ./cmd/kubectl-agentrun
	hack/cluster exec hack/demo/run
