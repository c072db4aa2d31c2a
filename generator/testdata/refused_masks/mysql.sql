-- mysql.json is the snapshot of these tables.
CREATE TABLE shop (
  id INT PRIMARY KEY, a VARCHAR(31), b INT, c CHAR(3), d CHAR(4) UNIQUE, e CHAR(8) UNIQUE, f CHAR(3), g INT, h ENUM('none'), mail CHAR(64) UNIQUE
);
CREATE TABLE orders (id INT PRIMARY KEY, buyer INT);
