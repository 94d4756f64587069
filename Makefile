include packaging/dist.mk

LINT_VERSION := v2.15.0
LINT := .cache/golangci-lint-$(LINT_VERSION)/golangci-lint
BENCH := go test ./test/e2e -run '^$$' -timeout 60m -bench

.PHONY: help test test-tools lint cross soak bench

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | sort | expand -t 12

# One package at a time, since the tests against real sound servers play in real time.
test: test-tools lint cross ## Install what the tests need, lint, and run them
	go test -race -p 1 -timeout 45m ./...

test-tools:
	scripts/install-packages.sh $$(sed 's/#.*//' scripts/test-packages.txt)
	scripts/install-python-sdks.sh

$(LINT):
	GOBIN='$(abspath $(@D))' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

# One clang-tidy for each file, since given several it now and then takes a plain call for va_end.
lint: $(LINT) ## Lint the Go, C, Python and shell
	go vet ./...
	$(LINT) run ./...
	for file in clients/*/*.c; do clang-tidy --quiet $$file -- -Iclients/c -DPIC || exit; done
	flake8 clients/python test/e2e/testdata/python
	mypy --strict --cache-dir .cache/mypy clients/python
	shellcheck .ci/run scripts/*.sh packaging/*.sh packaging/debian/p* test/pi/*.sh

cross: ## Check that every program builds for each Raspberry Pi
	CGO_ENABLED=0 GOARCH=arm64 go build ./cmd/...
	CGO_ENABLED=0 GOARCH=arm GOARM=7 go build ./cmd/...
	CGO_ENABLED=0 GOARCH=arm GOARM=6 go build ./cmd/...

soak: test-tools ## Send a million events while everything around the daemon is killed and frozen
	go test ./test/e2e -run '^TestSoak$$' -count 1 -timeout 60m -v -soak.events 1000000

bench: test-tools ## Measure the built daemon, in about half an hour
	$(BENCH) 'Memory|^BenchmarkFlood' -benchtime 1x
	$(BENCH) 'Start|Send|Satellites' -benchtime 100x
	$(BENCH) 'EventTo' -benchtime 150x
	$(BENCH) 'Idle' -benchtime 120x
	$(BENCH) 'Speaking' -benchtime 20x
	$(BENCH) 'Replay|MonitorReconnect' -benchtime 3x
	$(BENCH) 'Monitor$$|Tap$$' -benchtime 60x
	$(BENCH) 'PluginEnd' -benchtime 10x
	$(BENCH) 'PluginCost' -benchtime 20x
