-- The profile that has signed on, for a remedy to name.
/* ccdgen check user */
SELECT SESSION_USER FROM SYSIBM.SYSDUMMY1
FOR READ ONLY WITH UR;
