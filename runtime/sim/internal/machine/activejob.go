package machine

import (
	"time"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/data"
)

// activeJobInfo is QSYS2.ACTIVE_JOB_INFO. Its one job is SCPF, which starts with each IPL.
var activeJobInfo = func() *Table {
	firstIPL := data.FormatTimestamp(time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC))
	t := computedView("QSYS2.ACTIVE_JOB_INFO", "sim_state WHERE coalesce(@0@, 'SCPF') = 'SCPF'",
		"JOB_NAME", "'000000/QSYS/SCPF'", "AUTHORIZATION_NAME", "'QSYS'", "JOB_TYPE", "'SYS'",
		"JOB_ACTIVE_TIME:@", "iif(@1@ = 'ALL', coalesce(json_extract(settings, '$.LastIPL'), '"+firstIPL+"'), NULL)")
	t.Inputs = 2
	t.Parameters = view{columns: "RESET_STATISTICS SUBSYSTEM_LIST_FILTER JOB_NAME_FILTER CURRENT_USER_LIST_FILTER DETAILED_INFO"}.table(0).Columns
	return t
}()

// inputsOf turns a table function's arguments into the inputs of its query.
func (m *Machine) inputsOf(a arguments) ([]Value, error) {
	if a.function.Name == activeJobInfo.Name {
		return []Value{a.filter("JOB_NAME_FILTER"), a.text("DETAILED_INFO")}, nil
	}
	return m.selectEntries(a)
}
