-- The machine's relational database name, which a site is bound to.
/* ccdgen system */
SELECT CURRENT SERVER FROM SYSIBM.SYSDUMMY1;
