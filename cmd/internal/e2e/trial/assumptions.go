package main

// An assumption is a row of docs/reasons/assumptions.md, which says it in words.
type assumption struct {
	name string
	try  func(*trial)
}

var assumptions = []assumption{
	{"catalog-sql", catalogOfTables},
	{"catalog-dds", catalogOfDDS},
	{"numbers-as-text", numbersAsText},
	{"job-ccsid-65535", jobCCSID65535},
	{"names-follow-job", namesFollowJob},
	{"relabel", relabel},
	{"null-word", nullWord},
	{"long-select-list", longSelectList},
	{"invalid-decimal", invalidDecimal},
	{"invalid-date", invalidDate},
	{"invalid-key", invalidKey},
	{"mapping-error", mappingError},

	{"rrn-window", rrnBesideWindow},
	{"rrn-delete", rrnInDelete},
	{"rrn-range", rrnRange},
	{"deleted-records", deletedRecords},
	{"member-alias", memberAlias},
	{"first-member", firstMember},

	{"lock-wait", lockWait},
	{"lock-skip", lockSkip},
	{"lock-committed", lockCommitted},

	{"journaled-objects", journaledObjects},
	{"journal-commit-cycle", journalCommitCycle},
	{"journal-minimized", journalMinimized},
	{"journal-open-range", journalOpenRange},
	{"journal-hidden-start", journalHiddenStart},
	{"journal-savepoint", journalSavepoint},
	{"journal-large-object", journalLargeObject},
	{"journal-cache", journalCache},
	{"journal-standby", journalStandby},
	{"journal-authority", journalAuthority},
	{"journal-unseen-receiver", journalUnseenReceiver},
	{"after-sql0443", afterSQL0443},

	{"liveaudit-feed", liveAuditFeed},
	{"journal-feed", journalFeed},
	{"record-number-feed", recordNumberFeed},
	{"trigger-feed", triggerFeed},
	{"trigger-rollback", triggerRollback},
	{"trigger-invalid-decimal", triggerInvalidDecimal},
	{"trigger-copy", triggerCopy},
}
