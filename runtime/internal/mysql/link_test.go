package mysql

import "testing"

func TestOnlyAnAddressOfAnotherMachineIsRemote(t *testing.T) {
	for address, want := range map[string]bool{
		"tcp(db.example:3306)": true, "tcp(db)": true, "tcp(10.0.0.1:3306)": true, "tcp6([2001:db8::1]:3306)": true, "tcp(localhost.example)": true,
		"": false, "tcp(127.0.0.1)": false, "tcp(127.0.1.1:1)": false, "tcp(LocalHost:3306)": false, "tcp([::1]:3306)": false, "tcp(:3306)": false,
		"unix(/run/mysqld/mysqld.sock)": false, "cloudsql(project:region:db)": false,
	} {
		link, err := NewLink("ccdgen@"+address+"/shop", Access{})
		if err != nil {
			t.Fatal(address, err)
		}
		if link.isRemote() != want {
			t.Errorf("%q: remote is %t", address, !want)
		}
	}
}

func TestOnlyServersThatAreTooOldAreRefused(t *testing.T) {
	for version, old := range map[string]bool{
		"5.6.51": true, "5.7.44-48-log": true, "10.5.27-MariaDB": true, "5.5.5-10.3.39-MariaDB": true,
		"8.0.11": false, "9.6.0": false, "10.6.0-MariaDB": false, "5.5.5-10.11.14-MariaDB-0+deb12u2": false, "11.4.2-MariaDB": false, "unknown": false,
	} {
		if err := refuseOld(version); (err != nil) != old {
			t.Errorf("%s: %v", version, err)
		}
	}
}
