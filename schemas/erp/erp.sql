-- A small ERP at head office, in the manner of JD Edwards.
SET SCHEMA ERPLIB;

CREATE TABLE CATMST (
  CTCODE CHAR(3)  NOT NULL PRIMARY KEY,
  CTDESC CHAR(30) NOT NULL,
  CTPRNT CHAR(3)  NOT NULL           -- the parent, or blanks
);

CREATE TABLE ITMMST (
  IMITM  NUMERIC(8, 0)  NOT NULL PRIMARY KEY,
  IMLITM CHAR(12)       NOT NULL UNIQUE, -- right-justified
  IMDSC1 CHAR(30)       NOT NULL,
  IMDSC2 CHAR(30)       NOT NULL,
  IMSRP1 CHAR(3)        NOT NULL,    -- the category
  IMSTKT CHAR(1)        NOT NULL,    -- O is obsolete
  IMWEB  CHAR(1)        NOT NULL,    -- Y or N
  IMUPRC DECIMAL(11, 0) NOT NULL,    -- four implied decimals
  IMEXDT NUMERIC(8, 0)  NOT NULL,    -- YYYYMMDD, or 99999999 for never
  IMUPMJ NUMERIC(6, 0)  NOT NULL,    -- last changed: CYYDDD
  IMTDAY NUMERIC(6, 0)  NOT NULL     -- and HHMMSS
);

CREATE TABLE ITMBAL (
  IBITM  NUMERIC(8, 0) NOT NULL PRIMARY KEY,
  IBPQOH DECIMAL(9, 0) NOT NULL,     -- on hand
  IBHCOM DECIMAL(9, 0) NOT NULL      -- committed to orders
);

CREATE TABLE ADRBOOK (
  ABAN8  NUMERIC(8, 0) NOT NULL PRIMARY KEY,
  ABAT1  CHAR(1)       NOT NULL,     -- C is a customer, V a vendor
  ABALPH CHAR(40)      NOT NULL,
  ABTAX  CHAR(20)      NOT NULL,
  ABCARD CHAR(19)      NOT NULL
);
