-- The papers and their languages. Every column is read as text first, or the language `no` would become a boolean.
CREATE TABLE sources AS
SELECT * REPLACE (year::INTEGER AS year) FROM read_csv(getvariable('folder') || '/sources.csv', all_varchar = true);

CREATE TABLE languages AS
SELECT language, name, parsing_distance_to_en::DOUBLE AS parsing_distance_to_en
FROM read_csv(getvariable('folder') || '/languages.csv', all_varchar = true);
