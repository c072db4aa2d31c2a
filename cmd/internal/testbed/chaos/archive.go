package chaos

import (
	"bytes"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// After a failover that loses commits, a table of flat files stops until its operator brings files back from the archive.
var callForArchived = regexp.MustCompile(`msg="(\S+) is archived, but MySQL [^"]*" site=(\S+)`)

// heedLogs is that operator.
func (c *courier) heedLogs() error {
	if c.folder == "" {
		return nil
	}
	for _, p := range c.run.replicas {
		news, err := io.ReadAll(io.NewSectionReader(p.log, c.heeded[p], math.MaxInt64))
		if err != nil {
			return err
		}
		lines := news[:bytes.LastIndexByte(news, '\n')+1]
		for _, call := range callForArchived.FindAllStringSubmatch(string(lines), -1) {
			if call[2] != c.site.ID {
				continue
			}
			if err := c.bringBack(call[1]); err != nil {
				return err
			}
		}
		c.heeded[p] += int64(len(lines))
	}
	return nil
}

// bringBack copies a file, and its table's later ones. The call may be out of date, and a copy of an applied file does no harm.
func (c *courier) bringBack(first string) error {
	table, _, _ := strings.Cut(first, ".")
	archived, err := filepath.Glob(filepath.Join(c.folder, "archive", table+".D*.T?????????"))
	if err != nil {
		return err
	}
	for _, path := range archived {
		if filepath.Base(path) < first {
			continue
		}
		records, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := c.harden(filepath.Base(path), records); err != nil {
			return err
		}
	}
	return nil
}
