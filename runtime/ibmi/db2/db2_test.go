//go:build db2

package db2

import (
	"context"
	"strings"
	"testing"

	ibm "github.com/ibmdb/go_ibm_db"
)

// The tests against a server are in cmd/internal/e2e/driver. These cover what only
// IBM's libraries would send; the records are made up, not captured.

func TestTranslate(t *testing.T) {
	d, err := parseDSN("UID=APP;PWD={se;c}}ret}")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		function, state string
		native          int
		message         string
		wantState       string
		wantCode        int
		shown           bool
	}{
		{"SQLDriverConnect", "08001", -30082, "[IBM][CLI Driver] SQL30082N reason 24", "28000", -30082, true},
		{"SQLDriverConnect", "08001", 0, "SQL30082N reason 1", "28000", -30082, true},
		{"SQLDriverConnect", "HY000", 8002, "CWBSY0002 - se;c}ret is wrong", "28000", -30082, true},
		{"SQLDriverConnect", "08S01", 8011, "comm rc=8011 - CWBSY0011 - disabled", "28000", -30082, true},
		{"SQLDriverConnect", "HYT00", 0, "timeout", "08001", 0, true},
		{"SQLDriverConnect", "42968", -1598, "SQL1598N licence", "42968", -1598, true},
		{"SQLExecute", "40003", -30081, "SQL30081N recv", "08S01", -30081, true},
		{"SQLFetch", "HY000", 10054, "CWBCO1047 - disconnected", "08S01", 0, true},
		{"SQLPrepare", "42S02", -204, "SQL0204 - T not found", "42704", -204, true},
		{"SQLExecute", "HY000", -913, "SQL0913 - in use", "57033", -913, true},
		{"SQLExecute", "HY000", 0, "SQ20377 - value", "HY000", -20377, false},
		{"SQLExecute", "22018", 0, "bad value CWBSY0002", "22018", 0, false},
	} {
		e := d.translate(&ibm.Error{APIName: c.function, Diag: []ibm.DiagRecord{
			{State: "01000", Message: "a warning"}, {State: c.state, NativeError: c.native, Message: c.message}}})
		shown := strings.Contains(e.Error(), d.redact(c.message))
		if e.SQLState() != c.wantState || e.SQLCode() != c.wantCode || shown != c.shown || strings.Contains(e.Error(), "se;c") {
			t.Errorf("%s %s: got %v", c.state, c.message, e)
		}
	}
}

func TestFetchWarnings(t *testing.T) {
	if damage([]ibm.DiagRecord{{State: "01000"}}) != nil {
		t.Error("a plain warning failed the fetch")
	}
	for _, w := range []ibm.DiagRecord{{State: "01565"}, {State: "01000", NativeError: 802}, {State: "01517"}} {
		if damage([]ibm.DiagRecord{w}) == nil {
			t.Errorf("%v let a replaced value through", w)
		}
	}
}

func TestDSN(t *testing.T) {
	for _, c := range []struct {
		text     string
		unixODBC bool
		added    string
	}{
		{"SYSTEM=a;PWD={x;CMT=0}", true, "CMT=1;XDYNAMIC=0;"},
		{"SYSTEM=a; cmt = 0;", true, "XDYNAMIC=0;"},
		{"SYSTEM=a;xdynamic=1", true, "CMT=1;"},
		{"SYSTEM=a;CommitMode=1; ExtendedDynamic = 1", true, ""},
		{"HOSTNAME=a", false, "TxnIsolation=2;ConnectTimeout=30;"},
		{"HOSTNAME=a;txnisolation=32;ConnectTimeout=5", false, ""},
	} {
		d, err := parseDSN(c.text + "\r\n")
		if got := d.withDefaults(c.unixODBC); err != nil || got != c.added+c.text {
			t.Errorf("%s: got %q, %v", c.text, got, err)
		}
	}
	for _, bad := range []string{"", "PWD=a;secret", "PWD=a;secret;UID=b", "PWD={secret", "PWD={a}secret", "PWD=secret\x00"} {
		if _, err := parseDSN(bad); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}

func TestARefusedSignOnDoesNotTellThePasswordsLength(t *testing.T) {
	e := dsn{}.translate(&ibm.Error{APIName: "SQLDriverConnect", Diag: []ibm.DiagRecord{
		{State: "28000", Message: "CWBSY0002 - Password for user APP is not correct, Password length = 17, Prompt Mode = Never"}}})
	if text := e.Error(); strings.Contains(text, "17") || !strings.Contains(text, "CWBSY0002") {
		t.Errorf("got %s", text)
	}
}

func TestPanicRetiresTheConnection(t *testing.T) {
	c := &conn{connector: &connector{server: serverAt(t.Name())}}
	err := c.call(context.Background(), nil, func() error { return ibm.NewError("SQLFetch", "no handle") })
	if err == nil || !strings.Contains(err.Error(), "panicked") || c.IsValid() {
		t.Errorf("got %v, valid %v", err, c.IsValid())
	}
}

func TestDecodeUTF16(t *testing.T) {
	for _, broken := range []string{"a", "\xd8\xd8", "\xd8\xd8aa", "\xdc\xdc\xd8\xd8"} {
		if text, ok := decodeUTF16([]byte(broken)); ok {
			t.Errorf("%q gave %q", broken, text)
		}
	}
	if text, ok := decodeUTF16([]byte("\x00\x00\x21\x21")); !ok || text != "\x00\u2121" {
		t.Errorf("got %q, %v", text, ok)
	}
}
