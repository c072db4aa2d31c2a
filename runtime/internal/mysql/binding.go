package mysql

import (
	"context"
	"database/sql"
	"fmt"

	ccd "github.com/ccdgen/ccdgen/runtime"
)

// Binding is what is remembered of a site's machine.
type Binding struct {
	// System is the machine and the libraries of first contact. It is empty before that.
	System string
	// Refused is a digest of the address whose sign-on was refused, or nil.
	Refused []byte
	Retired bool
}

// Binding reads a site's binding.
func (s *Store) Binding(ctx context.Context, site string) (b Binding, err error) {
	err = eachRow(ctx, s.db, func(rows *sql.Rows) error { return rows.Scan(&b.System, &b.Refused, &b.Retired) },
		"SELECT COALESCE(system_name, ''), refused, retired FROM ccdgen_binding WHERE site = ?", site)
	return b, err
}

// SetRefused remembers a refused sign-on, or with nil forgets it.
func (s *Store) SetRefused(ctx context.Context, site string, refused []byte) error {
	return s.exec(ctx, "INSERT INTO ccdgen_binding (site, refused) VALUES (?, ?) ON DUPLICATE KEY UPDATE refused = ?", site, refused, refused)
}

// Bind ties a site that has no system yet to one, and fails if the site has
// another. No two sites can have the same claim.
func (s *Store) Bind(ctx context.Context, site, system, claim string) error {
	if err := s.SetRefused(ctx, site, nil); err != nil {
		return err
	}
	sum := digest([]byte(claim))
	err := s.exec(ctx, "UPDATE ccdgen_binding SET system_name = ?, claim = ? WHERE site = ? AND system_name IS NULL", system, sum, site)
	if ccd.Is(err, ccd.Conflict) {
		var other string
		if err := s.db.QueryRowContext(ctx, "SELECT site FROM ccdgen_binding WHERE claim = ?", sum).Scan(&other); err != nil {
			return classify(err)
		}
		return &ccd.Problem{
			Class:  ccd.Schema,
			What:   fmt.Sprintf("its address leads to %s, which is site %s's", system, other),
			Remedy: "Correct the address. If the two machines only share a database name, set shared_system_names in deploy.yaml",
		}
	}
	if err != nil {
		return err
	}
	b, err := s.Binding(ctx, site)
	if err != nil {
		return err
	}
	return b.Allows(site, system)
}

// Allows fails if the site is bound to another system.
func (b Binding) Allows(site, system string) error {
	if b.System == "" || b.System == system {
		return nil
	}
	return &ccd.Problem{
		Class:  ccd.Schema,
		What:   fmt.Sprintf("its address leads to %s, but it is bound to %s", system, b.System),
		Remedy: "Correct the address. If the site has moved, run: site rebind " + site,
	}
}

// Retire makes every later sign-on for the site fail, and frees its machine for another site.
func (s *Store) Retire(ctx context.Context, site string) error {
	return s.exec(ctx, "INSERT INTO ccdgen_binding (site, retired) VALUES (?, TRUE) ON DUPLICATE KEY UPDATE retired = TRUE, claim = NULL", site)
}

// Unbind forgets the site's machine, its refused sign-on, its last fault and that it was retired.
func (s *Store) Unbind(ctx context.Context, site string) error {
	if err := s.exec(ctx, "UPDATE ccdgen_site SET class = '', fault = '', remedy = '', due_at = NULL WHERE site = ?", site); err != nil {
		return err
	}
	return s.exec(ctx, "DELETE FROM ccdgen_binding WHERE site = ?", site)
}
