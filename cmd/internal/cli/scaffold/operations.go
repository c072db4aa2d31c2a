package scaffold

import (
	"path"
	"strings"
)

// operations fills the templates of the files that run and watch a deployment.
type operations struct {
	// Name is valid for an image, a Kubernetes object and a systemd unit.
	Name  string
	Roles []string
}

// addOperations adds a Dockerfile, a StatefulSet, a systemd unit, alert rules and a Grafana dashboard.
func addOperations(files map[string][]byte, module string) (err error) {
	// The prefix keeps a name from being a number or a YAML word, and the cut leaves Kubernetes room for its suffixes.
	name := "ccdgen-" + path.Base(module)
	o := operations{Name: strings.TrimRight(name[:min(len(name), 31)], "-"), Roles: []string{"shard", "standby"}}
	for file, template := range map[string]string{
		"Dockerfile":                    "Dockerfile",
		"deploy/statefulset.yaml":       "statefulset.yaml",
		"deploy/" + o.Name + ".service": "app.service",
		"deploy/alerts.yaml":            "alerts.yaml",
		"deploy/dashboard.json":         "dashboard.json",
	} {
		if files[file], err = render(template, o); err != nil {
			return err
		}
	}
	return nil
}
