// Package server runs private MySQL and MariaDB servers for the tests, the demo
// and the benchmarks. Each listens on loopback, keeps its data in a temporary
// folder and ends with the process that started it.
package server

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// Flavor is a make of server.
type Flavor string

// The makes that ccdgen supports.
const (
	MySQL   Flavor = "MySQL"
	MariaDB Flavor = "MariaDB"
)

// MySQL80 asks Find for MySQL 8.0 and no other release. The Program that it finds has the flavor MySQL.
const MySQL80 Flavor = "MySQL80"

// series is the release series of each flavor that the tests are written for.
var series = map[Flavor]string{MySQL: "8.4.", MariaDB: "10.11."}

// Program is an installed server.
type Program struct {
	Path    string
	Flavor  Flavor
	Version string // such as 8.4.2
}

// String gives the make and the version.
func (p Program) String() string { return string(p.Flavor) + " " + p.Version }

// Find looks for a server of the first of the flavors that is installed: on
// PATH, then where .ci/install-mysql puts one. It prefers MySQL 8.4 and MariaDB
// 10.11 to other releases.
func Find(flavors ...Flavor) (Program, error) {
	programs := installed()
	var names []string
	for _, flavor := range flavors {
		wanted, prefixes := flavor, []string{series[flavor], ""}
		if flavor == MySQL80 {
			wanted, prefixes = MySQL, []string{"8.0."}
		}
		for _, prefix := range prefixes {
			for _, p := range programs {
				if p.Flavor == wanted && strings.HasPrefix(p.Version, prefix) {
					return p, nil
				}
			}
		}
		names = append(names, string(flavor))
	}
	return Program{}, fmt.Errorf("no %s server is installed: put one on PATH, or run `make servers` (for MySQL 8.0, `.ci/install-mysql --8.0`)", strings.Join(names, " or "))
}

var versionText = regexp.MustCompile(`Ver (\d+\.\d+\.\d+)`)

// installed asks each candidate what it is, since MariaDB also answers to the name mysqld.
func installed() []Program {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	if cache, err := cacheDir(); err == nil {
		dirs = append(dirs, filepath.Join(cache, "mysql-8.4", "bin"), filepath.Join(cache, "mysql-8.0", "bin"))
	}
	dirs = append(dirs, "/usr/sbin", "/usr/libexec", "/opt/homebrew/opt/mysql@8.4/bin", "/usr/local/opt/mysql@8.4/bin")

	var programs []Program
	seen := map[string]bool{}
	for _, dir := range dirs {
		for _, name := range []string{"mysqld", "mariadbd"} {
			path, err := filepath.EvalSymlinks(filepath.Join(dir, name))
			if err != nil || !filepath.IsAbs(path) || seen[path] {
				continue
			}
			seen[path] = true
			out, err := exec.Command(path, "--no-defaults", "--version").Output()
			version := versionText.FindSubmatch(out)
			if err != nil || version == nil {
				continue
			}
			p := Program{Path: path, Flavor: MySQL, Version: string(version[1])}
			if strings.Contains(string(out), "-MariaDB") {
				p.Flavor = MariaDB
			}
			programs = append(programs, p)
		}
	}
	return programs
}

// cacheDir is the same folder on every system, because the install scripts must agree with it.
func cacheDir() (string, error) {
	if dir := os.Getenv("XDG_CACHE_HOME"); dir != "" {
		return filepath.Join(dir, "ccdgen"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".cache", "ccdgen"), err
}
