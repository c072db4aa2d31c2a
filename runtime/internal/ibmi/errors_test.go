package ibmi

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"testing"
	"time"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

type serverError struct {
	code  int
	state string
}

func (e serverError) Error() string    { return fmt.Sprint(e.code, " ", e.state) }
func (e serverError) SQLCode() int     { return e.code }
func (e serverError) SQLState() string { return e.state }

func TestClasses(t *testing.T) {
	// A driver may give only the general state HY000, or a state and no code.
	for class, errs := range map[ccd.Class][]serverError{
		ccd.SignOn:    {{-30082, "08001"}, {0, "28000"}},
		ccd.Reconnect: {{-30080, "HY000"}, {-30081, "HY000"}, {0, "08S01"}, {0, "08001"}, {0, "08003"}, {-443, "HY000"}, {0, "38501"}, {-519, "HY000"}, {0, "24506"}},
		ccd.Retry:     {{-913, "57033"}, {-911, "40001"}, {-910, "57007"}, {-904, "57011"}, {-952, "57014"}, {-666, "57005"}, {-901, "58004"}},
		ccd.Schema: {{-204, "HY000"}, {-205, "HY000"}, {-206, "HY000"}, {0, "42704"}, {0, "42S02"}, {-551, "HY000"}, {0, "42501"}, {-443, "42501"},
			{-7008, "HY000"}, {0, "55019"}, {-104, "42601"}, {-418, "42610"}, {-5016, "42833"}, {-101, "54001"}},
		ccd.Data: {{-802, "HY000"}, {-180, "HY000"}, {-181, "HY000"}, {-330, "HY000"}, {-332, "HY000"}, {-420, "HY000"}, {0, "57017"}, {0, "22023"}},
	} {
		for _, err := range errs {
			p := classify(t.Context(), fmt.Errorf("wrapped: %w", err))
			if p.Class != class || p.Stops() && p.Remedy == "" {
				t.Errorf("%v: got %v with remedy %q, want %v", err, p.Class, p.Remedy, class)
			}
		}
	}
}

func TestErrorsOfNoServer(t *testing.T) {
	for err, want := range map[error]ccd.Class{driver.ErrBadConn: ccd.Reconnect, sql.ErrConnDone: ccd.Reconnect, errors.New("28000"): ccd.Retry} {
		if got := classify(t.Context(), err).Class; got != want {
			t.Errorf("%v: got %v, want %v", err, got, want)
		}
	}
}

func TestAfterTheDeadline(t *testing.T) {
	ctx, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	if got := classify(ctx, serverError{-952, "57014"}).Class; got != ccd.Reconnect {
		t.Errorf("a statement that timed out is %v, though it may have run", got)
	}
	// Trying again would count towards disabling the profile.
	if p := classify(ctx, serverError{0, "28000"}); p.Class != ccd.SignOn || p.Err != nil {
		t.Errorf("a late refusal is %v, with the driver's text %v", p.Class, p.Err)
	}
}
