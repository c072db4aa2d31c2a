package scaffold

import (
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ccdgen/ccdgen/generator/ddl"
)

// copyDDL gives the DDL's files by their path in the module, and lists them in
// the draft. A file keeps its name, which in DDS is the name of its table.
func (d *draft) copyDDL(roots []string) (map[string][]byte, error) {
	files := map[string][]byte{}
	seen := map[string]bool{}
	taken := map[string]bool{}
	for _, own := range []string{configFile, snapshotFile, targetFile, configSchema, deploySchema} {
		taken[path.Base(own)] = true
	}
	for _, root := range roots {
		root, err := filepath.Abs(root)
		if err != nil {
			return nil, err
		}
		sources, err := ddl.Files(root)
		if err != nil {
			return nil, err
		}
		entry, before := freeName(filepath.Base(root), taken), len(files)
		for _, source := range sources {
			if seen[source] {
				continue
			}
			seen[source] = true
			below := filepath.ToSlash(strings.TrimPrefix(source, root))
			if files[path.Join("schemas", entry, below)], err = os.ReadFile(source); err != nil {
				return nil, err
			}
		}
		if len(files) > before {
			d.DDL = append(d.DDL, entry)
		}
	}
	return files, nil
}

// freeName puts a name that is taken, even in another letter case, in a numbered folder.
func freeName(name string, taken map[string]bool) string {
	if !taken[strings.ToLower(name)] {
		taken[strings.ToLower(name)] = true
		return name
	}
	n := 2
	for taken[strconv.Itoa(n)] {
		n++
	}
	taken[strconv.Itoa(n)] = true
	return path.Join(strconv.Itoa(n), name)
}
