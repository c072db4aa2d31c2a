package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/app/internal/deploy"
	"github.com/ccdgen/ccdgen/runtime/app/internal/site"
	"github.com/ccdgen/ccdgen/runtime/internal/mysql"
)

// ChosenRejects gives the rejects with the ids or, with none, those of the selection.
func ChosenRejects(ctx context.Context, set *site.Set, sel site.Selection, ids []string) ([]mysql.Reject, error) {
	sites, err := set.Selected(sel)
	if err != nil {
		return nil, err
	}
	all, err := set.Target.Store.Rejects(ctx)
	switch {
	case err != nil:
		return nil, err
	case len(ids) > 0:
		return rejectsByID(all, ids)
	case len(sel.Sites)+len(sel.Tables) > 0:
		return rejectsOf(all, sites), nil
	}
	// The rejects of sites and tables that have since been removed show too.
	return append([]mysql.Reject{}, all...), nil
}

func rejectsByID(all []mysql.Reject, ids []string) (chosen []mysql.Reject, err error) {
	for _, id := range ids {
		i := slices.IndexFunc(all, func(r mysql.Reject) bool { return strconv.FormatInt(r.ID, 10) == id })
		if i < 0 {
			return nil, deploy.Invalidf("there is no reject %q; see rejects list", id)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// rejectsOf never gives nil, which JSON would show as null.
func rejectsOf(all []mysql.Reject, sites []*site.Site) []mysql.Reject {
	chosen := []mysql.Reject{}
	for _, r := range all {
		if _, found := originOf(sites, r); found {
			chosen = append(chosen, r)
		}
	}
	return chosen
}

// origin is where a reject comes from.
type origin struct {
	site *site.Site
	job  *ccd.Job
	// table is a position in the job's tables.
	table int
}

func originOf(sites []*site.Site, r mysql.Reject) (origin, bool) {
	for _, s := range sites {
		if s.ID != r.Site {
			continue
		}
		for _, j := range s.Jobs {
			if at := slices.IndexFunc(j.Spec.Tables, func(t *ccd.Table) bool { return t.Name == r.Table }); at >= 0 {
				return origin{s, j, at}, true
			}
		}
	}
	return origin{}, false
}

// Retrier retries rejects. It signs on to each site once, whatever comes of it.
type Retrier struct {
	set     *site.Set
	signOns map[*site.Site]signOn
}

type signOn struct {
	session ccd.Session
	err     error
}

// NewRetrier gives a Retrier, which has to be closed.
func NewRetrier(set *site.Set) *Retrier {
	return &Retrier{set: set, signOns: map[*site.Site]signOn{}}
}

// Close ends its sessions.
func (r *Retrier) Close() {
	for _, s := range r.signOns {
		if s.err == nil {
			s.session.Close()
		}
	}
}

func (r *Retrier) sessionAt(ctx context.Context, s *site.Site) (ccd.Session, error) {
	if _, tried := r.signOns[s]; !tried {
		conn, err := s.SignOn(ctx, site.Binding)
		r.signOns[s] = signOn{conn, err}
	}
	return r.signOns[s].session, r.signOns[s].err
}

// Retry writes what the source has now for the keys of a reject, and removes
// it. The stored values are never written, so it cannot undo a later change.
func (r *Retrier) Retry(ctx context.Context, reject mysql.Reject) error {
	from, found := originOf(r.set.All, reject)
	if !found {
		return errors.New("its site or table is no longer in the deployment")
	}
	src, err := r.sessionAt(ctx, from.site)
	if err != nil {
		return err
	}
	stored, err := r.set.Target.Store.RejectedEntry(ctx, reject.ID)
	if err != nil || stored == nil {
		return err
	}
	table := from.job.Spec.Tables[from.table]
	keys, ok := stored.Keys(table)
	if !ok || stored.Op == ccd.Unknown {
		return errors.New("it names no key that can be re-read. Once verify passes for the table, discard it")
	}
	entries := make([]ccd.Entry, len(keys))
	for i, key := range keys {
		entries[i] = ccd.DoubtKey(table, key)
		entries[i].Table = from.table
	}
	invalid := func(e ccd.Entry) bool { return table.Source.HasInvalidKey(e.Before) }
	if slices.ContainsFunc(entries, invalid) {
		if err := from.job.Retry(ctx, src, 0, slices.DeleteFunc(entries, invalid)); err != nil {
			return err
		}
		return errors.New("its key holds invalid decimal data, and cannot be re-read. Correct the key at the source. Once verify passes for the table, discard it")
	}
	if len(keys) == 2 {
		// A key change stays an UPDATE.
		entries[0].After = entries[1].Before
	}
	err = from.job.Retry(ctx, src, reject.ID, entries)
	if !ccd.Is(err, ccd.Data) || len(keys) != 2 || ccd.AsProblem(err).Constraint != "" {
		return err
	}
	// A bad key that was corrected can never be re-read, but its row can, under the new one.
	if newKeyErr := from.job.Retry(ctx, src, 0, entries[1:]); newKeyErr != nil {
		return err
	}
	return fmt.Errorf("its new key is applied, and its old one is not; if MySQL never held that, discard it: %w", err)
}
