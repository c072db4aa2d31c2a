// Package release says which ccdgen a program was built from. It imports nothing
// of ours, so that a new commit recompiles little.
package release

import "runtime/debug"

// number is the one place that numbers ccdgen. "make dist" reads it.
const number = "0.1.0"

// commit names the source. "make dist" writes it into the archive's copy of this
// line, so that it survives vendoring, and "make build" gives it to the linker.
var commit = ""

// Version gives ccdgen's release and, where the build knows it, its commit, as in 0.1.0+18259a3c04de.
func Version() string {
	if commit != "" {
		return number + "+" + commit
	}
	info, ok := debug.ReadBuildInfo()
	// The commit that the go command notes for a deployment is the user's own.
	if !ok || info.Main.Path != "github.com/ccdgen/ccdgen" {
		return number
	}
	version := number
	for _, s := range info.Settings {
		switch {
		case s.Key == "vcs.revision":
			version += "+" + s.Value[:min(len(s.Value), 12)]
		case s.Key == "vcs.modified" && s.Value == "true":
			version += "-dirty"
		}
	}
	return version
}
