-- P for a physical file, whose first member SQL reads, and T for an SQL table, whose every partition it reads.
/* ccdgen kind of table */
SELECT T.TABLE_TYPE
FROM QSYS2.SYSTABLES AS T
WHERE T.TABLE_SCHEMA = CAST(:library AS VARCHAR(128))
  AND T.TABLE_NAME = CAST(:table AS VARCHAR(128))
FOR READ ONLY WITH UR;
