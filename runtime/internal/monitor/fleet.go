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

// statuses gives the tasks, and then each site's jobs.
func (f Fleet) statuses() []Status {
	statuses := append([]Status{}, f.Tasks...)
	for _, site := range f.Sites {
		for _, j := range site.Jobs {
			statuses = append(statuses, j.Status)
		}
	}
	return statuses
}

// WorstFirst gives the status of every task and job.
func (f Fleet) WorstFirst() []Status {
	statuses := f.statuses()
	WorstFirst(statuses)
	return statuses
}

// lags gives those of the sites that have one.
func (f Fleet) lags() (lags []float64) {
	for _, site := range f.Sites {
		if lag := site.lag(); lag != nil {
			lags = append(lags, *lag)
		}
	}
	return lags
}

// Site is the status of one site's jobs.
type Site struct {
	ID    string `json:"id"`
	Group string `json:"group"`
	Quiet bool   `json:"quiet"`
	Jobs  []Job  `json:"jobs"`
	// Localize gives a file of statements with the site's own names for its libraries. It may be nil.
	Localize func(sql string) string `json:"-"`
}

// Job is a Status, with what only the deployment knows.
type Job struct {
	Status
	Schedule string `json:"schedule"`
	// Own is true if this process runs it.
	Own  bool      `json:"-"`
	Spec *ccd.Spec `json:"-"`
}

func (s Site) worst() State {
	return slices.MinFunc(s.Jobs, func(a, b Job) int { return a.State.rank() - b.State.rank() }).State
}

// lag is the longest of its jobs', each judged against its schedule. It is nil if none has one.
func (s Site) lag() (longest *float64) {
	for _, j := range s.Jobs {
		if j.judgedLag != nil && (longest == nil || *j.judgedLag > *longest) {
			longest = j.judgedLag
		}
	}
	return longest
}

// backlog is the sum of the change rows that are known to wait.
type backlog struct {
	Rows int64 `json:"rows"`
	// Unknown counts the jobs that may have more.
	Unknown int `json:"unknown"`
	// isBlind is true if one of them has no figure at all.
	isBlind bool
}

func (b *backlog) add(site Site) {
	for _, j := range site.Jobs {
		if j.Backlog != nil {
			b.Rows += *j.Backlog
		}
		if j.BacklogStale && j.State != Retired {
			b.Unknown++
			b.isBlind = b.isBlind || j.Backlog == nil
		}
	}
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
