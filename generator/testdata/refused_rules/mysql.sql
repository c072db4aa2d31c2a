CREATE TABLE never (
  k INT PRIMARY KEY, letter ENUM('New', 'Old'), number ENUM('01', 'two'), cents VARCHAR(3), polish VARCHAR(4) COLLATE latin2_bin,
  raw VARBINARY(2), yes VARCHAR(3), day TIMESTAMP NULL, maybe INT NOT NULL
) COLLATE utf8mb4_unicode_ci;

-- As setup made it, before the source grew.
CREATE TABLE ours (k INT PRIMARY KEY, name VARCHAR(5) NOT NULL, n INT NOT NULL) ROW_FORMAT=DYNAMIC COLLATE utf8mb4_bin;
