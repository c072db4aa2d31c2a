-- Each store's own machine.
CREATE TABLE STRLIB.STKBAL (
  SBITM  CHAR(8)       NOT NULL PRIMARY KEY, -- the item's number, with leading zeros
  SBONHD DECIMAL(7, 0) NOT NULL
);
