package install

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ccdgen/ccdgen/cmd/internal/e2e/rig"
)

// TestInstall puts both copies of the source at one path, so that the second is
// not compiled again. -trimpath would not do that, since "go tool" ignores it.
func TestInstall(t *testing.T) {
	home := filepath.Join(t.TempDir(), "home")
	t.Run("from a git URL", func(t *testing.T) { fromGit(newTerminal(t, home)) })
	t.Run("the manual from the archive", func(t *testing.T) { fromArchive(t, newTerminal(t, home)) })
}

// unpack leaves the terminal in the source that "make dist" archived.
func unpack(u *terminal) {
	// The test cache does not see what make reads, but it sees this walk.
	rig.Must(u.t, filepath.WalkDir(rig.Path(), func(_ string, d fs.DirEntry, err error) error {
		if err == nil && d.Name() == ".git" && d.IsDir() {
			return fs.SkipDir
		}
		return err
	}))
	u.session(`
$ make -s -C "$CHECKOUT" dist DIST_DIR="$WORK" COMMIT=0123456789ab
.../ccdgen-....tar.gz
$ tar -xzf ccdgen-*.tar.gz && rm ccdgen-*.tar.gz && mv ccdgen-* ccdgen && cd ccdgen
`)
}

func fromArchive(t *testing.T, u *terminal) {
	unpack(u)
	u.follow(rig.Path("docs/how-to/install.md"))
	u.session(`
$ cd "$WORK"
$ ccdgen --version && ccdsim --version
ccdgen version ...+0123456789ab, built with go...
ccdsim version ...+0123456789ab, built with go...
`)
	u.follow(rig.Path("docs/tutorial/first-table.md"))
	followHowTos(u)

	// A colleague has what was committed and Go, and nothing else.
	u.env = append(u.env, "GOPROXY=off", "GOMODCACHE="+t.TempDir())
	u.session(`
$ rm -r "$WORK/ccdgen" "$WORK"/bin/* && git clean -qfdx
$ export GOFLAGS="$(go env GOFLAGS) -mod=vendor"; rm -r generated && go generate ./... && go build -o app . && git status --short
generated: wrote ...
$ ./app --version
app ... ccdgen ...+0123456789ab, built with go...
$ go tool ccdsim create sites/s001.db --project .
$ make -n build-odbc
...
... go build -tags db2 -o 'app' .
`)
	// Any capture can be chosen there, so every feed must have been vendored.
	feeds, err := filepath.Glob(rig.Path("runtime/feed/*"))
	rig.Must(t, err)
	vendored := u.run("ls vendor/github.com/ccdgen/ccdgen/runtime/feed")
	for _, feed := range feeds {
		if !strings.Contains(vendored, filepath.Base(feed)+"\n") {
			t.Errorf("%s is not vendored; import it in cmd/ccdgen/feeds.go", feed)
		}
	}
}

// followHowTos goes on from the tutorial's project, and ends there.
func followHowTos(u *terminal) {
	u.env = append(u.env, "NEW="+filepath.Join(u.home, "ccdgen"), "SOURCE_DSN=sim:"+filepath.Join(u.dir, "sites", "s001.db"))
	u.session(`
$ mkdir ../QDDSSRC && cp schemas/ITMMST.PF ../QDDSSRC && cd ..
`)
	u.follow(rig.Path("docs/how-to/start-a-project.md"))
	u.session("$ cd shop\n")
	for _, page := range []string{
		"how-to/connect.md", "how-to/load-and-verify.md", "how-to/explain-a-row.md", "how-to/run-a-fleet.md", "how-to/change-a-schema.md", "how-to/upgrade.md",
	} {
		u.follow(rig.Path("docs", page))
	}
	u.session(`
$ git add . && git commit -q --allow-empty -m Upgrade
`)
}

func fromGit(u *terminal) {
	// The repository is made from the archive, which has the uncommitted work too.
	unpack(u)
	u.session(`
$ cp "$CHECKOUT/runtime/app/release/release.go" runtime/app/release/
$ git init -q && git add . && git commit -q -m ccdgen && cd "$WORK" && mv ccdgen origin
$ git clone -q "file://$WORK/origin" ccdgen && rm -rf origin && make -s -C ccdgen install
$ ccdgen --version | grep -c "+$(git -C ccdgen rev-parse --short=12 HEAD),"
1
$ echo 'CREATE TABLE ITEM (SKU INT NOT NULL PRIMARY KEY, NAME CHAR(9))' >item.sql
$ ccdgen init first --ddl item.sql
Wrote first, ...
...
$ mv ccdgen moved && ccdgen init shop --ddl item.sql
cannot find ccdgen's source, ... --ccdgen-dir
[exit 2]
$ mv moved ccdgen && ccdsim create store.db --ddl item.sql
$ ccdgen init shop --dsn sim:store.db --tables 'APPLIB.*' --target "$MYSQL_DSN" --ccdgen-dir ccdgen
...
$ cd shop && go generate ./... && go build -o app .
generated: wrote ...
$ ccdsim create sites/s001.db --project . && ccdsim workload sites/s001.db --project . --changes 100
... inserts, ...
$ ./app setup && ./app run --once && ./app verify
...
S001  item ... equal
`)
}
