package machine

import (
	"context"
	"encoding/binary"
	"strings"

	"github.com/ccdgen/ccdgen/runtime/sim/internal/dialect"
)

// signalTable is where SQL Replication's Capture takes its orders, from scripts and from clients alike.
const signalTable = "IBMSNAP_SIGNAL"

// pending selects the subscriptions that a signal of one subtype names, until Capture has answered it.
const pending = `IN (SELECT S.SIGNAL_INPUT_IN FROM @.IBMSNAP_SIGNAL AS S WHERE S.SIGNAL_TYPE = 'CMD' AND S.SIGNAL_STATE = 'P' AND S.SIGNAL_SUBTYPE = `

// answers are what Capture does about signals, in order. @ is its library, and ? its position in the log.
var answers = []string{
	`UPDATE @.IBMSNAP_REGISTER AS R SET STATE = 'I', CD_OLD_SYNCHPOINT = NULL
		WHERE R.SOURCE_OWNER || '.' || R.SOURCE_TABLE ` + pending + `'CAPSTOP')`,
	`UPDATE @.IBMSNAP_REGISTER AS R SET STATE = 'A', CD_OLD_SYNCHPOINT = ?
		WHERE R.STATE <> 'S' AND (R.STATE <> 'A' OR R.CD_OLD_SYNCHPOINT IS NULL) AND EXISTS (
			SELECT 1 FROM @.IBMSNAP_PRUNCNTL AS P
			WHERE P.SOURCE_OWNER = R.SOURCE_OWNER AND P.SOURCE_TABLE = R.SOURCE_TABLE AND P.MAP_ID ` + pending + `'CAPSTART'))`,
	`UPDATE @.IBMSNAP_PRUNCNTL AS P SET SYNCHPOINT = ?, SYNCHTIME = CURRENT TIMESTAMP
		WHERE P.SYNCHPOINT = X'00000000000000000000' AND P.MAP_ID ` + pending + `'CAPSTART')`,
	`UPDATE @.IBMSNAP_SIGNAL SET SIGNAL_STATE = 'C', SIGNAL_LSN = ? WHERE SIGNAL_TYPE = 'CMD' AND SIGNAL_STATE = 'P'`,
}

// answerSignals plays Capture after an insert into its table of signals. A real one takes some seconds.
func (m *Machine) answerSignals(ctx context.Context, s *Statement, out Outcome) error {
	if s.Kind != dialect.Insert || out.Table.Name != signalTable || m.Uncaptured {
		return nil
	}
	// A new site has its registrations started at position 1.
	n, err := m.Count(2)
	if err != nil {
		return err
	}
	position := binary.BigEndian.AppendUint64(make([]byte, 2, 10), uint64(n+1))
	for _, text := range answers {
		var args []any
		if strings.Contains(text, "?") {
			args = append(args, position)
		}
		answer, err := m.translate(strings.ReplaceAll(text, "@", dialect.Delimited(out.Table.Library)), Options{Operator: true})
		if err != nil {
			return err
		}
		bound, err := m.bind(ctx, answer, out.At, args)
		if err != nil {
			return err
		}
		if _, err := m.run(ctx, answer, bound, false); err != nil {
			return err
		}
	}
	return nil
}
