//go:build !(linux || darwin || freebsd)

package machine

import "os"

// Without flock, writers take no turns.
func tryLock(*os.File) bool { return true }

func unlock(*os.File) {}
