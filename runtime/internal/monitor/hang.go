package monitor

import (
	"log/slog"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/outcome"
)

// A poll is recorded when it ends. So a site that hangs, and a MySQL that takes no record, are watched for apart.

// noAnswer stands as a site's fault from when it has kept a statement waiting until it answers, or the poll ends.
var noAnswer = outcome.Fault{
	Class:  "no answer",
	Text:   "the site has not answered a statement or a sign-on for several seconds",
	Remedy: "Check the link and the machine, and look for a lock with WRKACTJOB. Changes wait there",
}

var unansweredWrite = outcome.Fault{
	Class:  ccd.Retry.String(),
	Text:   "MySQL has not answered a write for several seconds",
	Remedy: "Look for a full disk or a global lock in MySQL. Changes wait at the sites",
}

const (
	// hangAfter is how long a site or MySQL may take over one statement.
	hangAfter = 5 * time.Second
	// unstoredAfter lets a record fail now and then, as in a deadlock.
	unstoredAfter = 2 * time.Second
)

// Asking takes the news that a site has been sent a statement or a sign-on.
func (r *Recorder) Asking(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.site(id)
	r.asked[id] = time.Now()
}

// Answered takes the end of that, at a site with the given jobs. One turn may
// last for hours, and while its statements succeed none of the jobs is overdue.
func (r *Recorder) Answered(id string, jobs []*ccd.Job, succeeded bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	site := r.site(id)
	delete(r.asked, id)
	if !succeeded {
		return
	}
	if site.Fault == noAnswer {
		site.Fault = outcome.Fault{}
		r.unsaved[subject{site: id}] = true
	}
	r.heard = time.Now()
	due := r.heard.Add(r.Overdue)
	for _, j := range jobs {
		// Until the first poll has ended, the stored time is an earlier process's.
		if check, known := site.Checks[j.Spec.Name]; !known || !check.Due.IsZero() && check.Due.Before(due) {
			check.Due = due
			site.Checks[j.Spec.Name] = check
			r.unsaved[subject{site: id}] = true
		}
	}
}

// noteHangs gives the fault to each site that has no worse one.
func (r *Recorder) noteHangs() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id, asked := range r.asked {
		site := r.sites[id]
		if site.Fault.Class != "" || time.Since(asked) < hangAfter+r.Pace {
			continue
		}
		site.Fault = noAnswer
		site.Polled = asked
		r.unsaved[subject{site: id}] = true
		r.repeats.log(r.Log, slog.LevelWarn, noAnswer.Text, "site", id)
	}
}

// saving is how the writes of records fare.
type saving struct {
	// started is zero unless one is under way.
	started time.Time
	// fault is that of the last, and failing is since when all have had one.
	fault   *ccd.Problem
	failing time.Time
}

func (s *saving) end(err error) {
	if s.fault == nil {
		s.failing = s.started
	}
	s.fault = ccd.AsProblem(err)
	s.started = time.Time{}
}

// Unstored is what a process knows, and cannot tell MySQL.
type Unstored struct {
	// Fault says why. It is zero while records are stored.
	Fault outcome.Fault
	// Sites holds the faults of whole sites, by their ids.
	Sites map[string]outcome.Fault
}

// Unstored is for the page, health and metrics.
func (r *Recorder) Unstored() (u Unstored) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch s := r.saving; {
	case s.fault != nil && time.Since(s.failing) >= unstoredAfter:
		u.Fault = outcome.FaultOf(s.fault)
		u.Fault.Text = "nothing can be written to MySQL: " + u.Fault.Text
	case !s.started.IsZero() && time.Since(s.started) >= hangAfter:
		u.Fault = unansweredWrite
	default:
		return u
	}
	u.Sites = map[string]outcome.Fault{}
	for id, site := range r.sites {
		if !site.Polled.IsZero() {
			u.Sites[id] = site.Fault
		}
	}
	return u
}
