-- The members of some physical files, the first of each first. SQL reads only that one.
-- It reads every partition of an SQL table, so those are left out.
/* ccdgen first members */
/*each 
UNION ALL
*/SELECT
  CAST(:item AS INTEGER),
  CAST(P.SYSTEM_TABLE_MEMBER AS VARCHAR(30) CCSID 1208),
  P.PARTITION_NUMBER,
  CAST(P.CREATE_TIMESTAMP AS CHAR(32))
FROM QSYS2.SYSPARTITIONSTAT AS P
JOIN QSYS2.SYSTABLES AS T
  ON T.TABLE_SCHEMA = P.TABLE_SCHEMA AND T.TABLE_NAME = P.TABLE_NAME
WHERE P.TABLE_SCHEMA = CAST(:library AS VARCHAR(128))
  AND P.TABLE_NAME = CAST(:table AS VARCHAR(128))
  AND T.TABLE_TYPE = 'P'/*end*/
ORDER BY 3, 4
FOR READ ONLY WITH UR;
