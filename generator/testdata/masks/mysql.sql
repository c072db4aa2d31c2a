-- mysql.json is the snapshot of these tables.
CREATE TABLE owners (code CHAR(64) NOT NULL PRIMARY KEY);
CREATE TABLE shop (
  origin CHAR(1) NOT NULL, id INT NOT NULL, mail VARCHAR(40), card CHAR(4) CHARACTER SET ascii, pay INT UNSIGNED, born DATETIME,
  faith ENUM('none', 'unknown'), zip INT, owner CHAR(64),
  PRIMARY KEY (origin, id), UNIQUE KEY shop_mail (origin, mail), CONSTRAINT shop_owner FOREIGN KEY (owner) REFERENCES owners (code)
);
