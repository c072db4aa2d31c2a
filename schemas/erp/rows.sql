-- What head office holds at the start.
INSERT INTO CATMST VALUES ('BRK', 'Brakes', 'PRT'), ('PRT', 'Parts', '');
INSERT INTO ITMMST VALUES
  (42, '      BP-100', 'Brake pad', 'ceramic', 'BRK', 'S', 'Y', 123400, 99999999, 126182, 143000),
  (43, '       BD-20', 'Brake disc', '', 'BRK', 'O', 'N', 450000, 20261231, 0, 0);
INSERT INTO ITMBAL VALUES (42, 500, 20);
INSERT INTO ADRBOOK VALUES
  (1001, 'C', 'Corner Garage', '00-0000001', '4111111111111111'),
  (2001, 'V', 'Pad Works', '00-0000002', '');
