CREATE TABLE narrow (
  k BIGINT UNSIGNED PRIMARY KEY,
  short VARCHAR(5), tiny TINYTEXT, emoji VARCHAR(4) COLLATE utf8mb3_general_ci, plain CHAR(4) COLLATE ascii_bin, choice ENUM('New', 'a\\b'), level ENUM('2', '1'),
  small SMALLINT, whole DECIMAL(5, 2), huge BIGINT UNSIGNED, digits INT, cents DECIMAL(9, 1), round INT, truth TINYINT(1),
  raw VARBINARY(4), secs DATETIME(3), noon DATE, day TIMESTAMP NULL, maybe INT NOT NULL, amount DECIMAL(12, 4), label LONGTEXT,
  ratio FLOAT, clock TIME, sure TINYINT(1), unzoned DATETIME(6), origin ENUM('ERP', 'Shop')
) COLLATE utf8mb4_unicode_ci;

CREATE TABLE keyed (
  code INT UNSIGNED, cents DECIMAL(5, 2), price VARCHAR(9), serial VARCHAR(11), name VARCHAR(4) COLLATE utf8mb4_bin,
  day TIMESTAMP NOT NULL, since DATETIME, noon DATE, kind ENUM('out', 'in'),
  PRIMARY KEY (kind, code, cents, price, serial, name, day, since, noon)
) COLLATE utf8mb4_unicode_ci;
