-- mysql.json is the snapshot of these tables, on MySQL.
CREATE TABLE narrow (
  site SMALLINT NOT NULL, k INT NOT NULL, short VARCHAR(5), tiny TINYTEXT, emoji VARCHAR(4) CHARACTER SET utf8mb3, choice ENUM('a', 'b'),
  small SMALLINT, signed BIGINT UNSIGNED, digits INT, cents DECIMAL(9, 1), approx DOUBLE, f FLOAT,
  secs DATETIME, zoned TIMESTAMP(6) NULL, padded BINARY(5), maybe INT NOT NULL, made INT AS (k + 1), required INT NOT NULL,
  PRIMARY KEY (site, k)
);
CREATE TABLE folded (site INT, k VARCHAR(4) COLLATE utf8mb4_0900_ai_ci, upc INT, PRIMARY KEY (site, k));
CREATE TABLE unpadded (site INT, k VARCHAR(4) COLLATE utf8mb4_0900_bin, upc INT, PRIMARY KEY (site, k));
CREATE TABLE shared (site INT, k CHAR(4) COLLATE utf8mb4_0900_bin, upc INT UNIQUE, slug CHAR(9) UNIQUE, PRIMARY KEY (site, k));
CREATE TABLE prefixed (site INT, k VARCHAR(4) COLLATE utf8mb4_bin, upc INT, PRIMARY KEY (site, k(2)));
CREATE TABLE keyless (site INT, k VARCHAR(4) COLLATE utf8mb4_bin, upc INT, UNIQUE (site, k, upc)) ENGINE=MyISAM;
CREATE TABLE parent (site INT, k VARCHAR(4) COLLATE utf8mb4_bin, upc INT, PRIMARY KEY (site, k));
CREATE TABLE child (site INT, k VARCHAR(4) COLLATE utf8mb4_bin, upc INT, PRIMARY KEY (site, k),
  CONSTRAINT child_parent FOREIGN KEY (site, k) REFERENCES parent (site, k) ON DELETE CASCADE);
CREATE TABLE surrogate (id INT AUTO_INCREMENT PRIMARY KEY, site INT NOT NULL, k INT NOT NULL, UNIQUE (site, k));
CREATE TABLE tally (id INT AUTO_INCREMENT PRIMARY KEY, site INT NOT NULL);
CREATE VIEW totals AS SELECT site, k AS id FROM surrogate;
