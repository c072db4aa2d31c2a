-- ccdgen's own tables, format 1. Times are UTC.

CREATE TABLE IF NOT EXISTS ccdgen_meta (
  id TINYINT NOT NULL PRIMARY KEY,
  format INT NOT NULL,
  installation CHAR(26) NOT NULL COMMENT 'tells a restored database from a new one'
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS ccdgen_progress (
  site VARCHAR(64) NOT NULL,
  job VARCHAR(255) NOT NULL,
  version BIGINT NOT NULL COMMENT 'every writer adds one',
  unpruned BOOLEAN NOT NULL,
  receipt LONGBLOB NOT NULL,
  state LONGTEXT NOT NULL COMMENT 'JSON: pause, walks, waiting keys',
  PRIMARY KEY (site, job)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS ccdgen_note (
  site VARCHAR(64) NOT NULL,
  table_name VARCHAR(255) NOT NULL,
  note VARCHAR(16) NOT NULL,
  digest BINARY(16) NOT NULL,
  source_key MEDIUMTEXT NOT NULL COMMENT 'JSON',
  PRIMARY KEY (site, table_name, note, digest)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS ccdgen_reject (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  site VARCHAR(64) NOT NULL,
  table_name VARCHAR(255) NOT NULL,
  digest BINARY(16) NOT NULL,
  rejected_at DATETIME(6) NOT NULL,
  column_name VARCHAR(255) NOT NULL,
  reason TEXT NOT NULL,
  entry LONGTEXT NOT NULL COMMENT 'JSON: the change, whole',
  UNIQUE KEY same_change (site, table_name, digest)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS ccdgen_binding (
  site VARCHAR(64) NOT NULL PRIMARY KEY,
  system_name TEXT NULL COMMENT 'the machine and libraries of first contact',
  claim BINARY(16) NULL COMMENT 'keeps two sites off one machine',
  refused VARBINARY(16) NULL COMMENT 'a digest of the address whose sign-on was refused',
  retired BOOLEAN NOT NULL DEFAULT FALSE,
  UNIQUE KEY claim (claim)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS ccdgen_site (
  site VARCHAR(64) NOT NULL PRIMARY KEY,
  polled_at DATETIME(6) NULL,
  due_at DATETIME(6) NULL COMMENT 'when the next poll is overdue, if one is planned',
  quiet_until DATETIME(6) NULL,
  checks LONGTEXT NOT NULL COMMENT 'JSON, by job: idle and due in milliseconds since 1970, and clear',
  class VARCHAR(16) NOT NULL,
  fault TEXT NOT NULL,
  remedy TEXT NOT NULL,
  code_hash VARCHAR(64) NOT NULL
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS ccdgen_pulse (
  id BIGINT NOT NULL PRIMARY KEY COMMENT 'as jobs name it in ccdgen_site.checks',
  serial BIGINT NOT NULL COMMENT 'every write adds one',
  idle BIGINT NOT NULL COMMENT 'each of those jobs was idle then or later, in milliseconds since 1970',
  due BIGINT NOT NULL COMMENT 'when they are overdue'
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS ccdgen_status (
  site VARCHAR(64) NOT NULL,
  job VARCHAR(255) NOT NULL,
  targets TEXT NULL COMMENT 'its MySQL tables',
  first_seen_at DATETIME(6) NOT NULL,
  succeeded_at DATETIME(6) NULL COMMENT 'the last recorded turn that moved the job on',
  changed_at DATETIME(6) NULL COMMENT 'the last turn that applied a change, or one of the minute before it',
  backlog BIGINT NOT NULL,
  fresh_at DATETIME(6) NULL COMMENT 'every change captured before this is applied',
  stalled_at DATETIME(6) NULL COMMENT 'since when turns have had work and done none',
  class VARCHAR(16) NOT NULL,
  fault TEXT NOT NULL,
  remedy TEXT NOT NULL,
  warned_at DATETIME(6) NULL,
  warning_class VARCHAR(16) NOT NULL,
  warning TEXT NOT NULL,
  warning_remedy TEXT NOT NULL,
  PRIMARY KEY (site, job)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS ccdgen_rolled_back (
  id BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  site VARCHAR(64) NOT NULL,
  table_name VARCHAR(255) NOT NULL,
  changed_at DATETIME(6) NOT NULL COMMENT 'by the clock of the source',
  source_transaction VARCHAR(64) NOT NULL,
  source_user VARCHAR(128) NOT NULL,
  entry LONGTEXT NOT NULL COMMENT 'JSON: the change, whole'
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS ccdgen_request (
  site VARCHAR(64) NOT NULL,
  id VARCHAR(128) NOT NULL COMMENT 'of a pushed request that is applied',
  digest BINARY(32) NOT NULL,
  applied_at DATETIME(6) NOT NULL,
  PRIMARY KEY (site, id),
  KEY age (site, applied_at)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS ccdgen_lease (
  holder CHAR(26) NOT NULL PRIMARY KEY COMMENT 'one process',
  standby BOOLEAN NOT NULL,
  jobs TEXT NOT NULL COMMENT 'the choice of --table, or empty for all',
  sites MEDIUMTEXT NOT NULL COMMENT 'one id a line',
  taken_at DATETIME(6) NOT NULL,
  expires_at DATETIME(6) NOT NULL
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS ccdgen_flow (
  name VARCHAR(32) NOT NULL PRIMARY KEY,
  time_cut_off DATETIME(6) NOT NULL COMMENT 'by the clock of the source',
  time_cut_off_previous DATETIME(6) NOT NULL,
  finished_at DATETIME(6) NOT NULL
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS ccdgen_export (
  name VARCHAR(32) NOT NULL,
  site VARCHAR(64) NOT NULL,
  table_name VARCHAR(255) NOT NULL,
  last_id BIGINT NOT NULL COMMENT 'every change up to this DM_ID is in a file',
  file VARCHAR(255) NOT NULL,
  PRIMARY KEY (name, site, table_name)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS ccdgen_failure (
  kind VARCHAR(16) NOT NULL COMMENT 'flow or export',
  name VARCHAR(32) NOT NULL,
  site VARCHAR(64) NOT NULL COMMENT 'empty for a flow, as is table_name',
  table_name VARCHAR(255) NOT NULL,
  alert BOOLEAN NOT NULL COMMENT 'a loss, which the next success does not clear',
  failed_at DATETIME(6) NOT NULL,
  class VARCHAR(16) NOT NULL,
  fault TEXT NOT NULL,
  remedy TEXT NOT NULL,
  PRIMARY KEY (kind, name, site, table_name, alert)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

-- For readers of the target tables: every change that a site captured before fresh_at is in them.
CREATE VIEW ccdgen_freshness AS
SELECT site, job, targets, fresh_at, TIMESTAMPDIFF(SECOND, fresh_at, UTC_TIMESTAMP(6)) AS lag_seconds
FROM (
  SELECT site, job, targets, COALESCE(GREATEST(fresh_at, idle_at), fresh_at, idle_at) AS fresh_at
  FROM (
    SELECT j.site, j.job, j.targets, j.fresh_at,
      TIMESTAMP '1970-01-01 00:00:00.000000'
        + INTERVAL (1000 * GREATEST(CAST(JSON_EXTRACT(s.checks, CONCAT('$."', j.job, '".idle')) AS SIGNED), COALESCE(p.idle, 0))) MICROSECOND AS idle_at
    FROM ccdgen_status j LEFT JOIN ccdgen_site s ON s.site = j.site
      LEFT JOIN ccdgen_pulse p ON p.id = CAST(JSON_EXTRACT(s.checks, CONCAT('$."', j.job, '".pulse')) AS SIGNED)
  ) AS seen
) AS fresh;
