CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/ccdgen
LINT_VERSION := v2.15.0
LINT := $(CACHE)/golangci-lint-$(LINT_VERSION)/golangci-lint
TEST_FLAGS ?=

# The tests that need a server, their tools and the benchmark are a module of their own.
E2E := cmd/internal/e2e

# The commit is empty in an archive, which has its own. The folder is where init finds the source.
MODULE := github.com/ccdgen/ccdgen
COMMIT = $(shell [ ! -e .git ] || git describe --always --dirty --abbrev=12 --exclude='*')
STAMP = -ldflags '$(if $(COMMIT),-X $(MODULE)/runtime/app/release.commit=$(COMMIT)) -X "$(MODULE)/cmd/internal/cli/scaffold.builtIn=$(subst ','\'',$(CURDIR))"'

.PHONY: build install dist generate fixtures demo demo-up chaos property soak bigload bench servers lint snapshots clean
.PHONY: test test-unit test-suites test-sample test-all test-slow test-rest

# bin/ccdgen, bin/ccdsim and the example deployment, bin/retail.
build:
	go build $(STAMP) -o bin/ ./cmd/ccdgen ./cmd/ccdsim ./cmd/retail

# ccdgen and ccdsim, into GOBIN: by default ~/go/bin.
install:
	go install $(STAMP) ./cmd/ccdgen ./cmd/ccdsim

# dist/ccdgen-RELEASE.tar.gz: the source as it is on disk, committed or not.
DIST_DIR ?= dist
dist:
	@.ci/dist '$(DIST_DIR)' '$(COMMIT)'

generate: fixtures
	go generate ./...

# The generated code of the tests' projects, which git ignores.
fixtures:
	@go run -C $(E2E) ./fixtures/generate

# A simulated warehouse and 20 stores under live load, replicated into a private MySQL.
demo:
	@.ci/install-mysql --any
	go run ./cmd/ccdsim demo

# The same, but it stays up and serves the fleet's page until Ctrl-C.
demo-up:
	@.ci/install-mysql --any
	go run ./cmd/ccdsim demo --stay

# 2,000 stores for 10 minutes, some down and some hung; see docs/reasons/evidence.md.
soak:
	@.ci/install-mysql --any
	go run -C $(E2E) ./soak

# Over 10,000 faults and a million changes against the real binary; see docs/reasons/evidence.md.
# The first project gets the faults that are asked for, and each of the other two a quarter as many.
chaos:
	@.ci/install-mysql --any
	go run ./cmd/ccdsim chaos --faults 6700

# 3,000 random histories over 180 drawn schemas and configs; see cmd/internal/e2e/doc.go.
PROPERTY_FLAGS ?= -pools 30 -seeds 100
property:
	@.ci/install-mysql --any
	go test -C $(E2E) -count=1 -timeout 0 -v ./property/drawn -run TestClaims $(PROPERTY_FLAGS)

# A first load of 5 million rows under live writes, killed twice; see docs/reasons/evidence.md.
bigload:
	@.ci/install-mysql --any
	go run -C $(E2E) ./bigload

# ccdgen beside its rivals; see docs/reasons/performance.md.
bench: fixtures
	@.ci/install-mysql
	go build -C $(E2E) -o ../../../bin/ ./bench
	bin/bench $(BENCH_FLAGS)

# make test runs the root module less its SLOW test, the packages SUITES whole, and the SAMPLE of the
# hazards and the properties. make test-all runs whatever else there is, so no test can fall between the two.
SLOW := TestGeneratedCodeCompilesAndPassesItsChecks
SUITES := commands feeds scripts shapes sqlrep upgrade
# Only those two packages may name their tests as SAMPLE does.
SAMPLE := TestHazards///^identity,net,MySQL$$|(Equal|Shapes|Staging)/^MySQL$$/^seed1$$
# The test binaries of one go test share one MySQL and one MariaDB. No result is cached,
# since the cache sees no file outside the module: no page of docs/, and no built program.
E2E_TEST := go run -C $(E2E) ./share go test -count=1

test: test-unit test-suites test-sample

test-unit:
	go test -skip '^$(SLOW)$$' $(TEST_FLAGS) ./...

test-suites: servers fixtures
	$(E2E_TEST) $(TEST_FLAGS) $(addprefix ./,$(SUITES))

test-sample: servers fixtures
	go test -C $(E2E) -count=1 -run '$(SAMPLE)' $(TEST_FLAGS) ./hazards ./property

test-all: test-slow test-rest

# It finds the packages by the test's name, so that it links no others.
test-slow:
	go test -run '^$(SLOW)$$' $(TEST_FLAGS) $$(grep -rlE --include='*_test.go' '^func $(SLOW)\(' . | sed 's,/[^/]*$$,,')

# Some of these need Java, Chromium and other tools, which .ci/install-* get, and are skipped without them.
test-rest: servers fixtures
	-@.ci/install-mysql --8.0
	all=$$(go list -C $(E2E) -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./...) && \
	$(E2E_TEST) -timeout 30m -skip '$(SAMPLE)' $(TEST_FLAGS) $$(echo "$$all" | grep -vxF $(SUITES:%=-e $(MODULE)/$(E2E)/%))

# Installs MySQL 8.4 and MariaDB for the tests. One is enough to go on; the other's tests are skipped.
servers:
	@.ci/install-mysql; mysql=$$?; .ci/install-mariadb || exit $$mysql

# The db2 tag needs the unixODBC headers: run .ci/install-odbc first. It changes no fixture.
E2E_TAGGED = $(filter-out ./fixtures/...,$(patsubst $(E2E)/%/,./%/...,$(sort $(dir $(wildcard $(E2E)/*/*.go)))))
lint: $(LINT) fixtures
	go vet ./...
	go vet -C $(E2E) ./...
	$(DB2_ODBC_ENV) go vet -tags db2 ./...
	$(DB2_ODBC_ENV) go vet -C $(E2E) -tags db2 $(E2E_TAGGED)
	'$(LINT)' run ./...
	cd $(E2E) && '$(LINT)' run ./...
	$(DB2_ODBC_ENV) '$(LINT)' run --build-tags db2 ./...
	cd $(E2E) && $(DB2_ODBC_ENV) '$(LINT)' run --build-tags db2 $(E2E_TAGGED)

$(LINT):
	GOBIN='$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

# Rewrites schemas/*.json from the DDL, by way of a simulated QSYS2 and a private MySQL.
snapshots:
	@.ci/install-mysql --any
	go run ./cmd/internal/testbed/demo/snapshots schemas

clean:
	rm -rf bin dist $(E2E)/fixtures/made-by-make-fixtures $(E2E)/property/drawn/testdata
	find $(E2E)/fixtures -name generated -prune -exec rm -r {} +

-include .ci/db2.mk
