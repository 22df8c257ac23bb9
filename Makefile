# Every build is static, as in the images, so they all share one build cache.
export CGO_ENABLED := 0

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

.NOTPARALLEL:
.PHONY: help tools build images generate verify lint test-unit test-e2e e2e test bench deploy demo

help: ## List the targets
	@awk -F ':.*## ' 'NF == 2 && /^[a-z]/ { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

tools: ## Install the pinned tools
	hack/tools

build: ## Build the programs into bin/
	go build -ldflags '-X main.version=$(VERSION)' -o bin/ ./cmd/...

images: ## Build NAME-operator:TAG and NAME-runner:TAG with Docker, for IMAGE=NAME:TAG
	@case '$(IMAGE)' in *:*) ;; *) echo 'set IMAGE=NAME:TAG, such as IMAGE=agentrun:dev' >&2; exit 1 ;; esac
	image='$(IMAGE)'; for target in operator runner; do \
		docker build --target $$target --tag "$${image%:*}-$$target:$${image##*:}" --build-arg 'VERSION=$(VERSION)' \
			$(if $(RUNTIMES),--build-arg 'RUNTIMES=$(RUNTIMES)') . || exit; \
	done

generate: ## Generate the CRDs, RBAC and deep copies
	go generate ./api/... ./controllers/...

verify: ## Fail if generated files, go.mod or go.sum are stale
	hack/verify $(GENERATED)
	go mod tidy -diff

lint: ## Lint the Go code with its tests, the scripts and the chart
	hack/tools lint client
	$(TOOLS)/golangci-lint run ./...
	$(TOOLS)/shellcheck --external-sources --source-path=SCRIPTDIR $(SCRIPTS)
	$(TOOLS)/helm lint --strict --quiet charts/agentrun

test-unit: ## Run the tests that need no cluster; RUN=PATTERN chooses some
	hack/tools agents client envtest
	go test -timeout 30m -run '$(value RUN)' $(TESTFLAGS) ./...

test-e2e: deploy e2e ## Deploy, then run the end-to-end tests

e2e: ## Run the end-to-end tests on what is deployed; RUN=PATTERN chooses some
	go test -tags e2e -count 1 -timeout 45m -parallel 8 -exec '$(IN_CLUSTER)' -run '$(value RUN)' $(TESTFLAGS) ./test/e2e

test: test-unit test-e2e ## Run all tests

bench: deploy ## Measure speed and memory beside peers; RUN=PATTERN chooses some benchmarks
	hack/tools envtest bench
	go test -run '^$$' -bench '$(or $(value RUN),.)' -benchtime 1x -exec '$(IN_CLUSTER)' $(TESTFLAGS) ./test/bench

deploy: ## Start the local cluster, build and load the images, and install the chart
	hack/deploy $(HELMFLAGS)

demo: deploy ## Watch claude-code fix a failing test on the local cluster
	go build -o bin/ ./test/fakemodel/cmd/fakemodel
	hack/cluster exec hack/demo/run
