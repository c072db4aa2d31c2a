package alter

import "testing"

func TestEachServersSpellingComesOutAlike(t *testing.T) {
	for shown, want := range map[Column]Column{
		{Type: "int(11)"}:                     {Type: "int"},
		{Type: "bigint(20) unsigned"}:         {Type: "bigint unsigned"},
		{Type: "year(4)"}:                     {Type: "year"},
		{Type: "datetime /* mariadb-5.3 */"}:  {Type: "datetime"},
		{Type: "enum('int(1)','a /* b */')"}:  {Type: "enum('int(1)','a /* b */')"},
		{Collation: "utf8_bin"}:               {Collation: "utf8mb3_bin"},
		{Collation: "utf8_unicode_520_ci"}:    {Collation: "utf8mb3_unicode_520_ci"},
		{Collation: "utf8mb4_bin"}:            {Collation: "utf8mb4_bin"},
		{Attributes: "DEFAULT (_utf8'utf8')"}: {Attributes: "DEFAULT (_utf8mb3'utf8')"},
	} {
		if got := shown.Respelled(); got != want {
			t.Errorf("%+v gave %+v, want %+v", shown, got, want)
		}
	}
}
