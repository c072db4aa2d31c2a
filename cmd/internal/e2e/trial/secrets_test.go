package main

import "testing"

func TestSecretsAreHidden(t *testing.T) {
	var s secrets
	s.add("JSMITH1", "LIBRARY")
	s.add("L", "LIBRARY")
	s.addAddress("DRIVER={IBM i Access ODBC Driver};System = as400.example.com; uid=jsmith;PWD={a;b}}c};CCSID=1208;DATABASE=S1020304")
	for text, want := range map[string]string{
		"a walk over L.T": "a walk over <LIBRARY>.T",
		"Not authorized to T in JSMITH1, job 123456/JSMITH/QZDASOINIT":    "Not authorized to T in <LIBRARY>, job 123456/<USER>/QZDASOINIT",
		"AS400 (as400.example.com) and S1020304 got a;b}c":                "<HOST> (<HOST>) and <DATABASE> got <PASSWORD>",
		"from 192.0.2.7, 2001:db8::7 and 2001:db8:0:0:0:0:0:7":            "from <ADDRESS>, <ADDRESS> and <ADDRESS>",
		"first\nCWBCO1004 - Remote address other.example was not found":   "first\nCWBCO1004",
		"CWBSY0002 - Password for user X is not correct, length = 9":      "CWBSY0002",
		"CCSID 1208 at 2024-01-31-23.59.59.000001 or 23:59:59 in SQL0443": "CCSID 1208 at 2024-01-31-23.59.59.000001 or 23:59:59 in SQL0443",
	} {
		if got := s.hide(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
