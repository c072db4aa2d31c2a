package chaos

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ccdgen/ccdgen/cmd/internal/testbed/oracle"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/site"
	"github.com/ccdgen/ccdgen/cmd/internal/testbed/workload"
	"github.com/ccdgen/ccdgen/generator/catalog"
	"github.com/ccdgen/ccdgen/generator/config"
)

const (
	// tick is the mean time between two bursts of a site's workload.
	tick = 250 * time.Millisecond
	// loneSiteWeight is how many stores' changes a group's only site has.
	loneSiteWeight = 4
	// queueShare is the part of its changes in a round that a site may have queued.
	// Beyond it the workload waits, so a round ends only if replication works under the faults.
	queueShare = 0.25
)

// liveSite is a site with its workload and its faults.
type liveSite struct {
	oracle.Site
	group    *config.Group
	source   *catalog.Source
	operator *site.Site
	// courier is nil unless the site sends files or requests.
	courier  *courier
	workload *workload.Workload
	draws    *rand.Rand
	faults   *tally
	// queues names the change tables that are pruned, and audited the tables that can be refreshed.
	queues, audited []string
	// journals names those that the site is read from.
	journals []string
	// files are the tables whose records can move, and chores is the place in the rota of fileChores.
	files  []file
	chores int
	weight int
	// burst is the mean number of changes in a tick, and room the most change rows that may be queued.
	burst, room int

	// The round's watcher reads these. traded is the time of the last burst, in nanoseconds.
	made, backlog, traded atomic.Int64
}

func (r *run) createSites(ctx context.Context) error {
	cfg, err := config.Load(r.configPath())
	if err != nil {
		return err
	}
	weights := 0
	for _, g := range cfg.Groups {
		if len(g.Tables) == 0 {
			continue
		}
		schema, err := workload.Load(r.configPath(), g.Name)
		if err != nil {
			return err
		}
		schema.Serial = r.Own.Serial
		count, weight := r.Stores, 1
		if g.SiteColumn == nil {
			count, weight = 1, loneSiteWeight
		}
		for range count {
			if err := r.createSite(ctx, schema, weight); err != nil {
				return err
			}
		}
		weights += count * weight
	}
	if weights == 0 {
		return fmt.Errorf("%s has no tables", r.configPath())
	}
	for _, s := range r.sites {
		share := float64(s.weight) / float64(weights)
		s.burst = max(1, int(share*float64(r.Rate)*tick.Seconds()))
		s.room = max(4*s.burst, int(share*queueShare*2*float64(r.Changes/r.Rounds)))
	}
	return nil
}

func (r *run) createSite(ctx context.Context, schema workload.Schema, weight int) error {
	// A number fits a site column of any type.
	id := strconv.Itoa(len(r.sites) + 1)
	captured := *schema.Group
	if sendsRecords(schema.Group) {
		captured = asCaptured(captured)
	}
	operator, err := site.CreateGroup(filepath.Join(r.dir, id+".db"), captured, schema.Source.Tables)
	if err != nil {
		return err
	}
	db, err := sql.Open("ccdsim", operator.Path)
	if err != nil {
		return errors.Join(err, operator.Close())
	}
	s := &liveSite{
		Site:  oracle.Site{ID: id, Group: schema.Group.Name, DB: db},
		group: schema.Group, source: schema.Source, operator: operator, draws: r.draws(), faults: &r.faults, weight: weight, chores: len(r.sites),
	}
	r.sites = append(r.sites, s)
	if sendsRecords(s.group) {
		if s.courier, err = r.newCourier(s); err != nil {
			return err
		}
	}
	for _, listings := range site.Listings(captured) {
		t := listings[0]
		if c := t.Capture; c.Kind == "liveaudit" || c.Kind == "trigger" {
			s.queues = append(s.queues, qualify(c.Library, c.Table))
		}
		if t.Capture.Kind == "journal" {
			found := schema.Source.Table(t.Library, t.Name).Journal
			library, name := t.JournalFor(found.Library, found.Name)
			s.journals = append(s.journals, library+"/"+name)
		}
		if t.Capture.Kind == "liveaudit" && s.courier == nil {
			s.audited = append(s.audited, qualify(t.Library, t.Name))
		}
		if err := s.addFile(ctx, t, schema.Source.Table(t.Library, t.Name)); err != nil {
			return err
		}
	}
	if s.workload, err = workload.New(ctx, operator, schema, s.draws.Uint64()); err != nil {
		return err
	}
	s.workload.Transaction, s.workload.Shifts = 50, true
	return nil
}

func qualify(library, name string) string {
	quote := strings.NewReplacer(`"`, `""`).Replace
	return `"` + quote(library) + `"."` + quote(name) + `"`
}

// count adds up the rows of tables. The operator's session meets no fault.
func (s *liveSite) count(ctx context.Context, tables ...string) (total int, err error) {
	for _, table := range tables {
		rows, err := s.operator.Query(ctx, "SELECT COUNT(*) FROM "+table)
		if err != nil {
			return 0, err
		}
		n, err := strconv.Atoi(rows[0][0])
		if err != nil {
			return 0, err
		}
		total += n
	}
	return total, nil
}

// trade changes the site, and has it fail now and then, until the storm ends. It leaves the site healthy.
func (s *liveSite) trade(storm context.Context, upkeep, chores bool) error {
	// A commit that is cancelled may or may not happen, and the workload has to know.
	ctx := context.WithoutCancel(storm)
	s.traded.Store(time.Now().UnixNano())
	s.workload.NewKeys = !upkeep
	for storm.Err() == nil {
		if err := s.spell(ctx, storm, upkeep, chores); err != nil {
			return fmt.Errorf("site %s: %w", s.ID, err)
		}
	}
	return nil
}

// spell is a healthy while and then one fault, with the workload going on through both.
func (s *liveSite) spell(ctx, storm context.Context, upkeep, chores bool) error {
	if err := s.work(ctx, storm, between(s.draws, 0, 6*time.Second)); err != nil || storm.Err() != nil {
		return err
	}
	if chores {
		if err := s.moveRecords(ctx); err != nil {
			return err
		}
	}
	kinds := []Fault{siteDown, siteHung, failedBefore, failedAfter, halfDeleted, poisoned, recordsLocked, clockChanged}
	if upkeep {
		kinds = append(kinds, refreshed, reorganized)
	}
	if len(s.journals) > 0 {
		kinds = append(kinds, ReceiverChanged, ReceiverChanged, JournalCached, JournalCached)
	}
	switch fault := pick(s.draws, kinds...); fault {
	case ReceiverChanged:
		return s.changeReceiver(ctx)
	case JournalCached:
		return s.cacheJournal(ctx, storm)
	case recordsLocked:
		return s.lockRecords(ctx, storm, upkeep)
	case clockChanged:
		return s.changeClock(ctx, storm)
	case refreshed:
		return s.keepUp(ctx, fault, s.audited, s.operator.Refresh)
	case reorganized:
		return s.keepUp(ctx, fault, s.queues, s.operator.Reorganize)
	default:
		return s.fail(ctx, storm, fault)
	}
}

// work runs the workload for a while.
func (s *liveSite) work(ctx, storm context.Context, d time.Duration) error {
	for end := time.Now().Add(d); time.Now().Before(end) && pause(storm, between(s.draws, 0, 2*tick)); {
		backlog, err := s.count(ctx, s.queues...)
		if err != nil {
			return err
		}
		if s.backlog.Store(int64(backlog)); backlog > s.room {
			continue
		}
		if err := s.change(ctx, 1+s.draws.IntN(2*s.burst)); err != nil {
			return err
		}
		s.made.Store(int64(s.workload.Counts().Total()))
		s.traded.Store(time.Now().UnixNano())
	}
	return nil
}

// strikes gives the fault for each word that the simulator writes to a tally.
var strikes = map[string]Fault{"down": siteDown, "hung": siteHung, "before": failedBefore, "after": failedAfter, "half": halfDeleted, "poison": poisoned}

// fail has the site fail its clients for a while, and counts what struck them.
func (s *liveSite) fail(ctx, storm context.Context, fault Fault) error {
	f := site.Faults{Down: fault == siteDown, Hung: fault == siteHung, Seed: s.draws.Uint64(), Tally: s.operator.Path + ".struck"}
	switch fault {
	case failedBefore:
		f.FailBefore = 0.1
	case failedAfter:
		f.FailAfter = 0.1
	case halfDeleted:
		f.HalfDelete = 0.25
	case poisoned:
		f.Poison = 0.1
	}
	if err := os.WriteFile(f.Tally, nil, 0o600); err != nil {
		return err
	}
	if err := s.operator.SetFaults(ctx, f); err != nil {
		return err
	}
	err := s.work(ctx, storm, between(s.draws, tick, longestDelay))
	if err := errors.Join(err, s.operator.SetFaults(ctx, site.Faults{})); err != nil {
		return err
	}
	text, err := os.ReadFile(f.Tally)
	struck := slices.DeleteFunc(strings.Fields(string(text)), func(word string) bool { return strikes[word] != fault })
	if f.Down || f.Hung {
		// An outage is one fault, however many calls it meets.
		struck = struck[:min(1, len(struck))]
	}
	for range struck {
		s.faults.add(fault)
	}
	return err
}

// changeClock sets the clock back or ahead, or stops it so that timestamps tie and recur.
func (s *liveSite) changeClock(ctx, storm context.Context) (err error) {
	if s.draws.IntN(3) == 0 {
		err = s.operator.FreezeClock(ctx, time.Date(2025, time.November, 2, 1, 30, s.draws.IntN(2), 0, time.UTC))
	} else {
		span := pick(s.draws, 2*time.Second, time.Hour, 400*24*time.Hour)
		err = s.operator.ShiftClock(ctx, between(s.draws, -span, span))
	}
	if err != nil {
		return err
	}
	before := s.made.Load()
	if err := s.work(ctx, storm, time.Second); err != nil {
		return err
	}
	if s.made.Load() > before {
		s.faults.add(clockChanged)
	}
	return nil
}

// keepUp does an operator's chore to one of the tables, if it has rows.
func (s *liveSite) keepUp(ctx context.Context, fault Fault, tables []string, chore func(context.Context, string) error) error {
	if len(tables) == 0 {
		return nil
	}
	table := pick(s.draws, tables...)
	if rows, err := s.count(ctx, table); err != nil || rows == 0 {
		return err
	}
	s.faults.add(fault)
	return chore(ctx, table)
}
