package plan

// planScan plans a table that nothing captures. Its job needs only the statements of a reconcile.
func (t *Table) planScan() {
	if t.config.History.Target != "" {
		t.refuse("", "a history needs each change, and a scan sees only the rows that they leave; use another capture kind or shape")
	}
	t.fitExtract(t.Columns, 0)
}

// Scans reports whether the table is compared with MySQL in place of a capture.
func (t *Table) Scans() bool { return t.config.Capture.Kind == "scan" }
