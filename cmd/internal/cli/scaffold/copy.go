package scaffold

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// copyDDL gives the source files by their path in the module, and lists the roots in the
// draft. A file keeps its name, which in DDS is the name of its table. It also keeps its
// place in the first folder that holds it, by which a reference finds the nearer of two namesakes.
func (d *draft) copyDDL(roots, sources []string) (map[string][]byte, error) {
	roots, err := absolute(roots)
	if err != nil {
		return nil, err
	}
	if sources, err = absolute(sources); err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for _, own := range []string{configFile, snapshotFile, targetFile, configSchema, deploySchema, reportFile} {
		taken[path.Base(own)] = true
	}
	// entries gives the path below schemas/ of each root, and of each file.
	entries := map[string]string{}
	files := map[string][]byte{}
	for _, source := range sources {
		root := source
		if i := slices.IndexFunc(roots, func(root string) bool { return isBelow(source, root) }); i >= 0 {
			root = roots[i]
		}
		if entries[root] == "" {
			entries[root] = freeName(filepath.Base(root), taken)
		}
		entries[source] = path.Join(entries[root], filepath.ToSlash(strings.TrimPrefix(source, root)))
		if files[path.Join("schemas", entries[source])], err = os.ReadFile(source); err != nil {
			return nil, err
		}
	}
	for _, root := range roots {
		if entry := entries[root]; entry != "" && !slices.Contains(d.DDL, entry) {
			d.DDL = append(d.DDL, entry)
		}
	}
	return files, nil
}

func absolute(paths []string) (all []string, err error) {
	all = make([]string, len(paths))
	for i, p := range paths {
		if all[i], err = filepath.Abs(p); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func isBelow(file, folder string) bool {
	return strings.HasPrefix(file, folder) && strings.HasPrefix(file[len(folder):], string(filepath.Separator))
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
