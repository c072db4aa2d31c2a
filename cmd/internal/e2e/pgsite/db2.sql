-- What every site has: Db2's conversions, which rewrite.go calls, and its catalog.
CREATE SCHEMA db2;
CREATE SCHEMA qsys2;
CREATE SCHEMA sysibm;
CREATE SCHEMA sysibmadm;

CREATE VIEW sysibm.sysdummy1 AS SELECT 'Y'::char(1) AS ibmreqd;
CREATE VIEW sysibmadm.env_sys_info AS
	SELECT '7'::varchar(256) AS os_version, '4'::varchar(256) AS os_release, upper(current_database())::varchar(255) AS host_name;

CREATE TABLE qsys2.systables (
	table_schema varchar(128), table_name varchar(128), system_table_schema char(10), system_table_name char(10),
	table_type char(1), file_type char(1), table_text varchar(50), journal_images varchar(7) DEFAULT '*BOTH',
	PRIMARY KEY (table_schema, table_name)
);
CREATE TABLE qsys2.syscolumns (
	table_schema varchar(128), table_name varchar(128), system_table_name char(10),
	column_name varchar(128), system_column_name char(10), data_type varchar(8),
	length integer, numeric_scale integer, datetime_precision integer,
	is_nullable char(1), is_identity varchar(3), ccsid integer, ordinal_position integer,
	numeric_precision integer, hidden char(1) DEFAULT 'N', column_text varchar(50), column_heading varchar(60),
	FOREIGN KEY (table_schema, table_name) REFERENCES qsys2.systables ON DELETE CASCADE
);
CREATE VIEW qsys2.syscolumns2 AS TABLE qsys2.syscolumns;

-- Every key is shown as a constraint.
CREATE TABLE qsys2.syskeycst (
	table_schema varchar(128), table_name varchar(128), constraint_schema varchar(128), constraint_name varchar(140),
	constraint_type varchar(11), column_name varchar(128), ordinal_position integer,
	FOREIGN KEY (table_schema, table_name) REFERENCES qsys2.systables ON DELETE CASCADE
);
CREATE VIEW qsys2.syscst AS
	SELECT DISTINCT table_schema, table_name, constraint_schema, constraint_name, constraint_type FROM qsys2.syskeycst;
CREATE VIEW qsys2.syspartitionindexes AS
	SELECT table_schema, table_name, table_schema AS index_schema, constraint_name AS index_name, constraint_type AS index_type,
		NULL::char(10) AS system_index_schema, NULL::char(10) AS system_index_name, 'UNIQUE'::varchar(21) AS "unique",
		count(*) AS number_key_columns, string_agg(column_name, ', ' ORDER BY ordinal_position) AS column_names,
		'NO'::varchar(3) AS sparse, 'NO'::varchar(3) AS derived_key
	FROM qsys2.syskeycst GROUP BY table_schema, table_name, constraint_name, constraint_type;
-- Every table has one member, whose records never move and are not counted.
CREATE VIEW qsys2.syspartitionstat AS
	SELECT table_schema, table_name, system_table_name AS system_table_member, timestamp '2001-01-01' AS create_timestamp,
		NULL::timestamp AS last_restore_timestamp, 0::bigint AS clear_operations, 0::bigint AS reorganize_operations
	FROM qsys2.systables;
CREATE VIEW qsys2.systablestat AS
	SELECT table_schema, table_name, 0::bigint AS number_rows, 0::bigint AS number_deleted_rows FROM qsys2.systables;
CREATE VIEW qsys2.journaled_objects AS
	SELECT '*FILE'::varchar(7) AS object_type, system_table_schema::varchar(10) AS object_library,
		system_table_name::varchar(10) AS object_name, journal_images
	FROM qsys2.systables WHERE journal_images IS NOT NULL;

-- Runs what schema.go makes of a client's CREATE TABLE or DROP TABLE.
CREATE PROCEDURE db2.define(script text) LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN EXECUTE script; END $$;

CREATE TABLE db2.ccsid37 (code integer PRIMARY KEY, letter text UNIQUE);

-- A value as Db2 writes it. CHAR keeps its pad.
CREATE FUNCTION db2.chars(text) RETURNS text IMMUTABLE RETURN $1;
CREATE FUNCTION db2.chars(bpchar) RETURNS text IMMUTABLE RETURN textin(bpcharout($1));
CREATE FUNCTION db2.chars(smallint) RETURNS text IMMUTABLE RETURN $1::text;
CREATE FUNCTION db2.chars(integer) RETURNS text IMMUTABLE RETURN $1::text;
CREATE FUNCTION db2.chars(bigint) RETURNS text IMMUTABLE RETURN $1::text;
CREATE FUNCTION db2.chars(float8) RETURNS text IMMUTABLE RETURN $1::text;
CREATE FUNCTION db2.chars(numeric) RETURNS text IMMUTABLE RETURN regexp_replace($1::text, '^(-?)0\.', '\1.');
CREATE FUNCTION db2.chars(date) RETURNS text STABLE RETURN to_char($1::timestamp, 'YYYY-MM-DD');
CREATE FUNCTION db2.chars(time) RETURNS text STABLE RETURN translate($1::text, ':', '.');
CREATE FUNCTION db2.chars(timestamp) RETURNS text STABLE RETURN to_char($1, 'YYYY-MM-DD-HH24.MI.SS.US');
CREATE FUNCTION db2.chars(bytea) RETURNS text STABLE STRICT RETURN (
	SELECT coalesce(string_agg(letter, '' ORDER BY i), '')
	FROM generate_series(0, length($1) - 1) i JOIN db2.ccsid37 ON code = get_byte($1, i));

CREATE FUNCTION db2.bytes(bytea) RETURNS bytea IMMUTABLE RETURN $1;
CREATE FUNCTION db2.bytes(bpchar) RETURNS bytea STABLE STRICT RETURN (
	SELECT coalesce(string_agg(set_byte('\x00', 0, code), '' ORDER BY i), '')
	FROM string_to_table(db2.chars($1), NULL) WITH ORDINALITY AS t (letter, i) JOIN db2.ccsid37 USING (letter));

CREATE FUNCTION db2.to_time(text) RETURNS time STABLE RETURN translate($1, '.', ':')::time;
CREATE FUNCTION db2.to_timestamp(text) RETURNS timestamp STABLE
	RETURN regexp_replace($1, '^(.{10})-(\d\d)\.(\d\d)\.', '\1 \2:\3:')::timestamp;

-- Not Db2's bytes, but different for different values.
CREATE FUNCTION db2.hex(bytea) RETURNS text IMMUTABLE RETURN upper(encode($1, 'hex'));
CREATE FUNCTION db2.hex(anyelement) RETURNS text STABLE LANGUAGE sql
	AS $$ SELECT db2.hex(convert_to(db2.chars($1), 'UTF8')) $$;

-- PostgreSQL's own || would drop the pad of a CHAR.
CREATE FUNCTION db2.concat(bpchar, bpchar) RETURNS text IMMUTABLE RETURN textcat(db2.chars($1), db2.chars($2));
CREATE FUNCTION db2.concat(bpchar, text) RETURNS text IMMUTABLE RETURN textcat(db2.chars($1), $2);
CREATE FUNCTION db2.concat(text, bpchar) RETURNS text IMMUTABLE RETURN textcat($1, db2.chars($2));
CREATE OPERATOR public.|| (FUNCTION = db2.concat, LEFTARG = bpchar, RIGHTARG = bpchar);
CREATE OPERATOR public.|| (FUNCTION = db2.concat, LEFTARG = bpchar, RIGHTARG = text);
CREATE OPERATOR public.|| (FUNCTION = db2.concat, LEFTARG = text, RIGHTARG = bpchar);

-- The rewrite keeps a statement's WITH NC as a comment. Capture runs one trigger deeper.
CREATE FUNCTION db2.unjournaled() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	IF session_user <> 'postgres' AND pg_trigger_depth() = 1 AND strpos(current_query(), '/* WITH NC */') = 0 THEN
		RAISE '% in % not valid for operation.', upper(TG_TABLE_NAME), upper(TG_TABLE_SCHEMA) USING ERRCODE = '55019';
	END IF;
	RETURN NULL;
END $$;
