package monitor

import (
	"io/fs"
	"slices"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Fleet is the status of a whole deployment.
type Fleet struct {
	// Sites each have at least one job.
	Sites []Site
	// Tasks are the flows and exports that need attention.
	Tasks []Status
}

// own gives the sites, less the jobs that this process does not run.
func (f Fleet) own() (own []Site) {
	for _, site := range f.Sites {
		if site.Jobs = slices.DeleteFunc(slices.Clone(site.Jobs), func(j Job) bool { return !j.Own }); len(site.Jobs) > 0 {
			own = append(own, site)
		}
	}
	return own
}

// Site is the status of one site's jobs.
type Site struct {
	ID    string `json:"id"`
	Group string `json:"group"`
	Quiet bool   `json:"quiet"`
	Jobs  []Job  `json:"jobs"`
}

// Job is a Status, with what only the deployment knows.
type Job struct {
	Status
	Schedule string `json:"schedule"`
	// Steady is true if the job runs continuously or at an interval, so that its lag should be short.
	Steady bool `json:"-"`
	// Own is true if this process runs it.
	Own  bool      `json:"-"`
	Spec *ccd.Spec `json:"-"`
}

func (s Site) worst() State {
	return slices.MinFunc(s.Jobs, func(a, b Job) int { return a.State.rank() - b.State.rank() }).State
}

// SQLFile is one generated statement.
type SQLFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// SQLFiles gives a job's statements, and then those of the jobs that it was joined from.
func SQLFiles(spec *ccd.Spec) (files []SQLFile) {
	if spec.Files != nil {
		names, _ := fs.Glob(spec.Files, "*.sql") // embedded files are always there to read
		for _, name := range names {
			text, _ := fs.ReadFile(spec.Files, name)
			files = append(files, SQLFile{spec.Name + "/" + name, string(text)})
		}
	}
	for _, member := range spec.Members {
		files = append(files, SQLFiles(member)...)
	}
	return files
}
