# The targets that need the real Db2 driver. Run .ci/install-odbc first.

DB2_MAIN ?= ./cmd/retail
DB2_OUT ?= bin/retail
include runtime/ibmi/db2/db2.mk

# Derby's tests need no driver. make test-all has them too, so .ci/run leaves them out here.
DERBY ?= ./derby
DB2_PACKAGES := $(MODULE)/runtime/ibmi/db2/... ./pgsite $(DERBY) ./driver/... ./trial

.PHONY: test-odbc test-ibmi vet-odbc

# The tests build binaries and use system packages, which the test cache cannot see.
test-odbc: fixtures
	$(DB2_ODBC_ENV) go test -C $(E2E) -count=1 -tags db2 $(DB2_TEST_FLAGS) $(DB2_PACKAGES)

vet-odbc: fixtures
	$(DB2_ODBC_ENV) go vet -C $(E2E) -tags db2 $(DB2_PACKAGES)

# Tries docs/reasons/assumptions.md on a real IBM i, and writes a report.
# The DSN holds a password, so it comes from the environment and is never echoed.
IBMI_REPORT ?= ibmi-report.txt
DB2_CLIENT_ENV = $(if $(IBM_DB_HOME),$(DB2_CLIDRIVER_ENV),$(DB2_ODBC_ENV))

test-ibmi:
	@[ -n "$$IBMI_DSN" ] && [ -n "$$IBMI_LIBRARY" ] || \
		{ echo 'test-ibmi needs IBMI_DSN, and IBMI_LIBRARY: a library that the profile owns. See docs/reasons/assumptions.md' >&2; exit 2; }
	@.ci/install-mysql --any
	$(DB2_CLIENT_ENV) go build -C $(E2E) -tags db2 $(STAMP) -o ../../../bin/ ./trial
	$(DB2_CLIENT_ENV) bin/trial -ccdgen-dir . -report '$(IBMI_REPORT)' $(IBMI_FLAGS)
