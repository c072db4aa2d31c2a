package sqlrep

import (
	"context"
	"database/sql/driver"
	"embed"
	"fmt"
	"regexp"
	"strings"

	ccd "github.com/ccdgen/ccdgen/runtime"
	"github.com/ccdgen/ccdgen/runtime/internal/ibmi"
	"github.com/ccdgen/ccdgen/runtime/value"
)

//go:embed sql/*.sql
var files embed.FS

var (
	registerSQL = ccd.SQL(files, "sql/register.sql")
	resetSQL    = ccd.NamedSQL(files, "sql/capstart.sql", "reset")
	signalSQL   = ccd.NamedSQL(files, "sql/capstart.sql", "signal")
)

const (
	registerTable      = "IBMSNAP_REGISTER"
	subscriptionsTable = "IBMSNAP_PRUNCNTL"
	// notStarted is the start of a registration for which Capture records nothing.
	notStarted = "none"
)

// registration is what Capture's control tables say of one CD table. It is zero if they lack it.
type registration struct {
	owner, table string
	// state is A for active, I for inactive, or S if an error has stopped it, whose message is why.
	state, why string
	// since is the position, in hexadecimal, from which the CD table is whole.
	since string
	// id names this deployment's subscription, if it has one, and answer is Capture's to its last CAPSTART.
	id, answer string
}

func (r registration) active() bool { return r.state == "A" && r.since != "" }

// start changes whenever Capture has called for a full refresh, whichever of its tables it does that in.
func (r registration) start() string {
	if !r.active() {
		return notStarted
	}
	return r.since + " " + strings.TrimLeft(r.answer, "0")
}

// wantsSignal is true of this deployment's subscription alone. A signal for another's would make its Apply skip a refresh.
func (r registration) wantsSignal() bool {
	return r.id != "" && r.state != "S" && (!r.active() || strings.Trim(r.answer, "0") == "")
}

// qualifierIn finds sqlrep.apply_qualifier in the one place where the code of every release has it.
var qualifierIn = regexp.MustCompile(`APPLY_QUAL = '((?:[^']|'')*)'`)

func (s set) qualifier() string {
	if s[0].Synchpoint != nil {
		if found := qualifierIn.FindStringSubmatch(s[0].Synchpoint.Text()); found != nil {
			return strings.ReplaceAll(found[1], "''", "'")
		}
	}
	return "CCDGEN"
}

// control holds the statements on one Capture schema.
type control struct{ register, reset, signal *ccd.Statement }

func controlIn(schema string) control {
	library := ibmi.Identifier(schema)
	return control{registerSQL.InLibrary(library), resetSQL.InLibrary(library), signalSQL.InLibrary(library)}
}

// registrations gives one for each table, or none for CCD tables, which Apply fills.
func (f *feed) registrations(ctx context.Context, src ccd.Source) ([]registration, error) {
	if f.set[0].JoinOn == "" {
		return nil, nil
	}
	args := ccd.Args{Items: len(f.set), Value: func(marker string, i int) driver.Value {
		switch marker {
		case "changes":
			return f.set[i].Table
		case "table":
			return f.tables[i].Source.Name
		}
		return f.qualifier()
	}}
	all := make([]registration, len(f.set))
	err := src.Query(ctx, f.control.register, args, func(cells value.Image) error {
		text := func(i int) string { return strings.TrimRight(cells[i].Text, " ") }
		r := registration{owner: text(2), table: text(3), state: text(4), why: text(5), since: text(6), id: text(7), answer: text(8)}
		for i, c := range f.set {
			source := f.tables[i].Source
			isChangeTable := text(0) == src.Library(c.Library) && text(1) == c.Table
			// The register may have the CD table by its system name.
			isSource := r.owner == src.Library(source.Library) && r.table == source.Name
			if isChangeTable || isSource && all[i].table == "" {
				all[i] = r
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// unreadable is the warning for control tables that the profile may not read.
func unreadable(err error) *ccd.Problem {
	return &ccd.Problem{
		Class:  ccd.Notice,
		What:   "Capture's state cannot be read, so a table that it has not started, or that was cleared, goes unnoticed: " + ccd.AsProblem(err).What,
		Remedy: "Have the GRANTs from setup --print-source approved",
	}
}

// uncaptured says why Capture records nothing of a table, and how to start it. It is nil if Capture does.
func (f *feed) uncaptured(src ccd.Source, at int, r registration) *ccd.Problem {
	const later = " The table is then reconciled"
	schema := ibmi.Identifier(src.Library(f.set[0].Schema))
	p := &ccd.Problem{Class: ccd.Schema, Table: f.tables[at].Name, What: "Capture has not been started for it, or has called for a full refresh, so its changes are not captured"}
	switch {
	case r.active():
		return nil
	case r.table == "":
		p.What = schema + "." + registerTable + " has no row for it, so its changes are not captured"
		p.Remedy = "Register it with ADDDPRREG, or correct sqlrep.schema in ccdgen.yaml"
	case r.state == "S":
		p.What = "Capture has stopped its registration with " + r.why + ", so its changes are not captured"
		p.Remedy = fmt.Sprintf("Mend what that message says, and then run: UPDATE %s.IBMSNAP_REGISTER SET STATE = 'I' WHERE SOURCE_OWNER = %s AND SOURCE_TABLE = %s;",
			schema, constant(r.owner), constant(r.table)) + later
	case r.id == "":
		p.Remedy = "Start an Apply that subscribes to it. Or give it a subscription with the Apply qualifier " + f.qualifier() + " (ADDDPRSUB), which ccdgen then signals." + later
	default:
		p.Remedy = fmt.Sprintf("The job signals Capture itself if the profile may. Otherwise have the administrator run: "+
			"UPDATE %[1]s.IBMSNAP_PRUNCNTL SET SYNCHPOINT = X'00000000000000000000', SYNCHTIME = CURRENT TIMESTAMP WHERE MAP_ID = %[2]s; "+
			"INSERT INTO %[1]s.IBMSNAP_SIGNAL (SIGNAL_TIME, SIGNAL_TYPE, SIGNAL_SUBTYPE, SIGNAL_INPUT_IN, SIGNAL_STATE) VALUES (CURRENT TIMESTAMP, 'CMD', 'CAPSTART', %[2]s, 'P');",
			schema, constant(r.id)) + later
	}
	return p
}

func constant(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// examine gives check's findings on Capture's state.
func (f *feed) examine(ctx context.Context, src ccd.Source) (findings []*ccd.Problem) {
	all, err := f.registrations(ctx, src)
	switch {
	case ccd.Is(err, ccd.Schema):
		return []*ccd.Problem{unreadable(err)}
	case err != nil:
		return []*ccd.Problem{ccd.AsProblem(err)}
	}
	for i, r := range all {
		if p := f.uncaptured(src, i, r); p != nil {
			findings = append(findings, p)
		}
	}
	return findings
}
