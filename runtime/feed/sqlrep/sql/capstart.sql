-- name: reset
-- Apply's first step in starting Capture for a subscription. Capture answers with its position in place of the zeros.
/* ccdgen capstart */
UPDATE /*lib*/LIBRARY.IBMSNAP_PRUNCNTL AS P
SET SYNCHPOINT = X'00000000000000000000', SYNCHTIME = CURRENT TIMESTAMP
WHERE P.MAP_ID = CAST(:id AS VARCHAR(10))
WITH NC;

-- name: signal
-- The second step. While Capture is down, one signal waits for it, and no more.
/* ccdgen capstart */
INSERT INTO /*lib*/LIBRARY.IBMSNAP_SIGNAL (SIGNAL_TIME, SIGNAL_TYPE, SIGNAL_SUBTYPE, SIGNAL_INPUT_IN, SIGNAL_STATE)
SELECT CURRENT TIMESTAMP, 'CMD', 'CAPSTART', CAST(:id AS VARCHAR(10)), 'P'
FROM SYSIBM.SYSDUMMY1
WHERE NOT EXISTS (
  SELECT 1 FROM /*lib*/LIBRARY.IBMSNAP_SIGNAL AS S
  WHERE S.SIGNAL_SUBTYPE = 'CAPSTART' AND S.SIGNAL_INPUT_IN = CAST(:id AS VARCHAR(10)) AND S.SIGNAL_STATE = 'P')
WITH NC;
