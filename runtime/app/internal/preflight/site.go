package preflight

import (
	"context"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
)

// Site is a site to check, and afterwards what was found there.
type Site struct {
	ID    string
	Group *ccd.Group
	// Specs are the group's jobs that were chosen.
	Specs []*ccd.Spec
	// Libraries spells out the libraries that the site names differently.
	Libraries string
	// Connect is called once. It is nil if the site has no database to ask.
	Connect func(context.Context) (*ibmi.Conn, error)
	// Owner names the deployment in the claims that the site may keep.
	Owner string
	// Records, if not nil, checks the files or the requests that the site sends.
	Records func(context.Context) []*ccd.Problem

	findings
	conn   *ibmi.Conn
	system string
	jobs   []*job
	files  map[ibmi.Object]*file
	// misspelled is true if the job has other characters for some names, so that no later check would tell the truth.
	misspelled bool
}

// job is what is known of one job at a site.
type job struct {
	*ccd.Spec
	needs ibmi.Needs
	lacks []string
	// inspected is true if the site's tables are as they were at generation, so lacks can be trusted.
	inspected bool
	// denied is true if the profile cannot use one of the tables.
	denied bool
}

const signOnCheck = "sign-on"

// siteChecks run in this order. Drift tells the later ones which form each job
// has. Journaling is last, because its view is slow and a timeout ends the session.
var siteChecks = []struct {
	name string
	run  func(*Site, context.Context)
}{
	{"release", (*Site).release},
	{"values", (*Site).values},
	{"drift", (*Site).drift},
	{"authority", (*Site).authority},
	{"statements", (*Site).statements},
	{"key", (*Site).key},
	{"members", (*Site).members},
	{"sequence", (*Site).sequence},
	{"index", (*Site).index},
	{"feed", (*Site).feed},
	{"journaling", (*Site).journaling},
}

// Check signs on once and makes every check.
func (s *Site) Check(ctx context.Context) {
	s.site, s.files = s.ID, map[ibmi.Object]*file{}
	if s.Records != nil {
		s.run("records", func() {
			for _, p := range s.Records(ctx) {
				s.problem("", p)
			}
		})
	}
	if s.Connect == nil {
		return
	}
	s.run(signOnCheck, func() { s.signOn(ctx) })
	if s.conn != nil {
		defer s.conn.Close()
	}
	for _, c := range siteChecks {
		s.run(c.name, func() {
			if s.system == "" || s.conn.Broken() {
				s.unchecked("", "there is no session", mendFirst)
				return
			}
			if s.misspelled {
				s.unchecked("", "the site spells names otherwise", mendFirst)
				return
			}
			if c.run(s, ctx); s.conn.Broken() && c.name != "journaling" {
				s.add(Failure, "", "the session ended during this check", "Check the link, or raise timeout in deploy.yaml")
			}
		})
	}
}

func (s *Site) signOn(ctx context.Context) {
	var err error
	if s.conn, err = s.Connect(ctx); err == nil {
		s.system, err = s.conn.System(ctx)
	}
	if err != nil {
		s.problem("", err)
		return
	}
	s.add(OK, "", s.system, "")
}

// eachJob stops early if the session ends.
func (s *Site) eachJob(look func(*job)) {
	for _, j := range s.jobs {
		if !s.conn.Broken() {
			look(j)
		}
	}
}

// name gives a table's name at this site.
func (s *Site) name(o ibmi.Object) string { return s.conn.Library(o.Library) + "." + o.Name }

// feed gives the findings that are a feed's own.
func (s *Site) feed(ctx context.Context) {
	s.eachJob(func(j *job) {
		if err := s.checkClaims(ctx, j); err != nil {
			s.problem(j.Name, err)
		}
		if j.needs.Examine != nil {
			for _, p := range j.needs.Examine(ctx, s.conn) {
				s.problem(j.Name, p)
			}
		}
	})
}

// checkClaims fails if another deployment has claimed one of the job's change tables.
func (s *Site) checkClaims(ctx context.Context, j *job) error {
	guard := &ibmi.Guard{Spec: j.Spec, Site: s.ID, Owner: s.Owner}
	if err := guard.Inspect(ctx, s.conn, j.lacks); err != nil {
		return err
	}
	return guard.Check(ctx, s.conn)
}
