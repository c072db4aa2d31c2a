package ibmi

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestNoPartOfADSNIsShown(t *testing.T) {
	for _, c := range []struct{ dsn, message, secret string }{
		{"db2i://app:hunter2@s001", "cannot use db2i://app:hunter2@s001", "hunter2"},
		{"db2i://app:hun%2Fter@s001", "cannot use hun/ter", "ter"},
		{"db2i://app:50%zq@s001", `invalid URL escape "%zq"`, "zq"},
		{"app/hunter2@s001", "HUNTER2 was not taken", "HUNTER2"},
		{"host=s001 pass='to zq'", "cannot use to zq", "zq"},
		{"UID=app;PWD=!*^", "cannot use !*^", "!*^"},
		{`{"secret":"hunter2"}`, "bad key:hunter2x", "hunter2"},
		{"s001", "Password length = 17", "17"},
	} {
		r := errorReader{driver: "any", dsn: c.dsn}
		for _, err := range []error{r.ofSignOn(errors.New(c.message)), r.ofStatement(errors.New(c.message))} {
			if strings.Contains(err.Error(), c.secret) || errors.Unwrap(err) != nil {
				t.Errorf("%s: got %v", c.dsn, err)
			}
		}
	}
	for _, address := range []string{"sql:UID=app;PWD=hunter2", "sql:PWD=hunter2;SYSTEM=a:1", "sql:hunter2", "sql:none:hunter2", "hunter2"} {
		if _, _, err := DriverOf(address); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestAPasswordGoesWhereTheDSNsFormSays(t *testing.T) {
	for address, want := range map[string]string{
		"sql:ccdsim:a.db":           "sql:ccdsim:a.db?password=a%40b%3B",
		"sql:db2i:db2i://app@s001/": "sql:db2i:db2i://app:a%40b;@s001/",
		"sql:odbc:SYSTEM=a;uid=app": "sql:odbc:SYSTEM=a;uid=app;PWD={a@b;}",
		"db2:DSN=a;":                "db2:DSN=a;PWD={a@b;}",
		"sql:db2i:app@s001":         "",
	} {
		got, err := WithPassword(address, "a@b;")
		if got != want || (err != nil) != (want == "") || HasPassword(address) || want != "" && !HasPassword(got) {
			t.Errorf("%s: got %s, %v", address, got, err)
		}
	}
}

func TestAValueIsExactOrRefused(t *testing.T) {
	for _, c := range []struct {
		v              any
		typeName, want string
	}{
		{int16(-7), "", "-7"},
		{true, "", "1"},
		{0.1, "DOUBLE", "0.1"},
		{1234567.0, "INTEGER", "1234567"},
		{12.5, "", "1.25e+01"}, // which is no decimal
		{9007199254740993.0, "BIGINT", "refused"},
		{12.5, "DECIMAL", "refused"},
		{12.5, "DECFLOAT", "refused"},
		{12.5, "CHAR", "refused"},
		{time.Time{}, "DATE", "refused"},
	} {
		got, ok := exact(c.v, c.typeName)
		if !ok {
			got = "refused"
		}
		if fmt.Sprint(got) != c.want {
			t.Errorf("%T %v of %s: got %v", c.v, c.v, c.typeName, got)
		}
	}
}
