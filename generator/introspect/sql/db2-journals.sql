-- The journal of each journaled file in a library. All names are system names.
-- The view leaves out the journals to which the profile has no authority.
SELECT CAST(X.OBJECT_NAME AS VARCHAR(30) CCSID 1208),
       CAST(X.JOURNAL_LIBRARY AS VARCHAR(30) CCSID 1208),
       CAST(X.JOURNAL_NAME AS VARCHAR(30) CCSID 1208)
  FROM QSYS2.JOURNALED_OBJECTS AS X
 WHERE X.OBJECT_TYPE = '*FILE'
   AND X.OBJECT_LIBRARY = CAST(? AS VARCHAR(10))
   FOR READ ONLY WITH UR
