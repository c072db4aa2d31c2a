package machine

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// setAuthority is GRTOBJAUT or RVKOBJAUT, of a journal, a receiver or a command. A site has
// one profile for all its clients, which has every authority to an object or none.
func setAuthority(granted bool) func(*Machine, parameters, string) (Outcome, error) {
	return func(m *Machine, p parameters, _ string) (Outcome, error) {
		if err := p.needs("OBJTYPE"); err != nil {
			return Outcome{}, err
		}
		object := m.qualify(p["OBJ"]) + " " + p["OBJTYPE"]
		return Outcome{}, m.Configure(context.Background(), func(s *Settings) { s.Revoked = listed(s.Revoked, object, !granted) })
	}
}

// changeProfile is CHGUSRPRF, of that profile's CCSID.
func changeProfile(m *Machine, p parameters, _ string) (Outcome, error) {
	ccsid, _ := strconv.Atoi(p["CCSID"]) // anything else is no CCSID
	switch {
	case p["USRPRF"] != dialect.User:
		return Outcome{}, failed("CPF2204", "user profile %s not found", p["USRPRF"])
	case !data.IsJobCCSID(ccsid):
		return Outcome{}, failed("CPF0006", "CCSID must be that of an EBCDIC code page, such as 37 or 277")
	case ccsid == 37:
		ccsid = 0
	}
	return Outcome{}, m.Configure(context.Background(), func(s *Settings) { s.CCSID = ccsid })
}

// changeJob is CHGJOB, of the session's own CCSID. Under 65535 a job goes on with its default one.
func changeJob(m *Machine, p parameters, _ string) (Outcome, error) {
	ccsid, _ := strconv.Atoi(p["CCSID"]) // anything else is no CCSID
	switch {
	case ccsid == data.BitData:
	case data.IsJobCCSID(ccsid):
		m.options.CCSID = ccsid
		m.options.CatalogCCSID = cmp.Or(m.Settings.Faults.CatalogCCSID, ccsid)
	default:
		return Outcome{}, failed("CPF0006", "CCSID must be 65535 or that of an EBCDIC code page, such as 37 or 277")
	}
	return Outcome{}, nil
}

// requireAuthority fails a client that may not read a journal, or one of the receivers.
func (m *Machine) requireAuthority(j *journal, chain []receiver) error {
	objects := []string{j.library + "/" + j.name + " *JRN"}
	for _, r := range chain {
		objects = append(objects, j.library+"/"+r.name+" *JRNRCV")
	}
	for _, object := range objects {
		if !m.options.Operator && slices.Contains(m.Settings.Revoked, object) {
			return failed("CPF9802", "not authorized to object %s", object)
		}
	}
	return nil
}

// requireCommand fails a client that may not run a command.
func (m *Machine) requireCommand(name string) error {
	if !m.options.Operator && slices.Contains(m.Settings.Revoked, "QSYS/"+name+" *CMD") {
		return failed("CPD0032", "not authorized to command %s in library QSYS", name)
	}
	return nil
}
