package main

import (
	"fmt"
	"regexp"
)

// withTriggers deploys the trigger feed on a file, with its objects in the file's own library.
func (t *trial) withTriggers(f file, target string) (d *deployment, changes file) {
	changes = t.newFile()
	d = t.deploy(fmt.Sprintf("{kind: trigger, library: %q}", t.library),
		fmt.Sprintf("{name: %s, target: %s, capture: {table: %s}}", f.name, target, changes.name), f)
	t.removeCaptureLater(f, changes)
	// Creating a trigger needs the file to itself. --force allows a library that journals nothing.
	t.close()
	d.app("capture start --force")
	return d, changes
}

// removeCaptureLater does not count on capture stop, which is itself on trial.
func (t *trial) removeCaptureLater(f, changes file) {
	const tables = "SELECT TABLE_NAME FROM QSYS2.SYSTABLES"
	subscribers := file{library: t.library, name: "CDC_SUBSCRIBERS"}
	found, err := t.query(t.ctx, tables+subscribers.inCatalog())
	t.endOn(err, notTried, "looking for "+subscribers.name)
	if found != "" {
		t.end(notTried, "the library has a %s that is not the trial's", subscribers.name)
	}
	// Without this view it could not be told which triggers are left.
	_, err = t.query(t.ctx, "SELECT TRIGGER_NAME FROM QSYS2.SYSTRIGGERS WHERE TRIGGER_SCHEMA = "+literal(f.library))
	t.endOn(err, notTried, "reading QSYS2.SYSTRIGGERS")
	for _, table := range []file{subscribers, changes} {
		t.removeLater("DROP TABLE "+table.String(), tables+table.inCatalog())
	}
	for _, prefix := range []string{"VCDC_", "VCL_"} {
		view := file{library: t.library, name: prefix + changes.name}
		t.removeLater("DROP VIEW "+view.String(), tables+view.inCatalog())
	}
	for _, suffix := range []string{"_I", "_U", "_D"} {
		trigger := changes.name + suffix
		t.removeLater("DROP TRIGGER "+t.library+"."+trigger,
			"SELECT TRIGGER_NAME FROM QSYS2.SYSTRIGGERS WHERE TRIGGER_SCHEMA = "+literal(f.library)+" AND TRIGGER_NAME = "+literal(trigger))
	}
}

func triggerFeed(t *trial) {
	j := t.journal()
	i := t.items("items", false)
	d, changes := t.withTriggers(i.file, i.target)
	t.startJournaling(i.file, j)
	t.startJournaling(changes, j)
	d.carry(i)
	t.close()
	d.app("capture stop")
}

func triggerRollback(t *trial) {
	j := t.journal()
	f := t.pairs()
	_, changes := t.withTriggers(f, "pairs")
	t.startJournaling(f, j)
	t.startJournaling(changes, j)
	queued := "SELECT COUNT(*) FROM " + changes.String() + " WITH UR"
	application := t.begin()
	application.do("DELETE FROM " + f.String() + " WHERE K = 1")
	t.want("change rows before the rollback", t.read(queued), "1")
	application.do("ROLLBACK")
	t.want("change rows after it", t.read(queued), "0")
}

func triggerInvalidDecimal(t *trial) {
	f := t.packedFile()
	_, changes := t.withTriggers(f, "packed")
	t.endOn(t.writeBytes(f, invalidRecords...), fails, "writing invalid decimal data")
	got := t.read("SELECT CAST(C.K AS CHAR(3)), CAST(C.N AS CHAR(5)) FROM " + changes.String() + " AS C ORDER BY C.CDC_SEQ")
	t.want("the change rows", got, "1|12 2|NULL 3|NULL 4|NULL")
}

func triggerCopy(t *trial) {
	f := t.pairs()
	d, changes := t.withTriggers(f, "pairs")
	d.replicate()
	t.close()
	twin := t.newFile()
	t.create(cl("CRTDUPOBJ OBJ(%s) FROMLIB(%s) OBJTYPE(*FILE) NEWOBJ(%s) DATA(*YES)", f.name, f.library, twin.name), "DROP TABLE "+twin.String())
	queued := "SELECT COUNT(*) FROM " + changes.String()
	t.given("UPDATE " + twin.String() + " SET V = 0")
	t.want("change rows of the copy", t.read(queued), "3")
	d.replicate()

	advice, _ := d.output("./app", "check") // only its remedy matters here
	drops := regexp.MustCompile(`DROP TRIGGER [^;\s]+`).FindAllString(advice, -1)
	if len(drops) != 3 {
		t.end(fails, "check does not name the copy's three triggers:\n%s", advice)
	}
	for _, drop := range drops {
		t.do(drop)
	}
	t.given("UPDATE " + twin.String() + " SET V = 1")
	t.given("UPDATE " + f.String() + " SET V = 2 WHERE K = 1")
	t.want("change rows once the copy's triggers are dropped", t.read(queued), "1")
}
