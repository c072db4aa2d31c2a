-- A row if a file, by its system names, is in a journal that the profile may see.
/* ccdgen journaled */
SELECT X.JOURNAL_IMAGES
FROM QSYS2.JOURNALED_OBJECTS AS X
WHERE X.OBJECT_TYPE = '*FILE'
  AND X.OBJECT_LIBRARY = CAST(:library AS VARCHAR(10))
  AND X.OBJECT_NAME = CAST(:name AS VARCHAR(10))
FOR READ ONLY WITH UR;
