-- The transcribed papers. Every column is read as text first, or the language `no` would become a boolean.
CREATE TABLE sources AS
SELECT * REPLACE (year::INTEGER AS year) FROM read_csv(getvariable('folder') || '/sources.csv', all_varchar = true);

CREATE TABLE languages AS
SELECT language, name, parsing_distance_to_en::DOUBLE AS parsing_distance_to_en
FROM read_csv(getvariable('folder') || '/languages.csv', all_varchar = true);

CREATE TABLE published AS
WITH transcribed AS (
    SELECT
        *,
        coalesce(shots::INTEGER, if(setting = 'zero-shot-transfer', 0, NULL)) AS shot_count,
        row_number() OVER () AS position
    FROM read_csv(getvariable('folder') || '/scores.csv', all_varchar = true)
)
SELECT
    'published' AS origin,
    if(setting = 'in-context', 'in-context', 'transfer') AS method,
    setting,
    system AS model,
    task,
    dataset,
    split,
    replace(replace(language, 'en-', ''), '-en', '') AS language,
    if(setting IN ('zero-shot-transfer', 'few-shot-transfer', 'translate-test'), 'en', NULL) AS source_language,
    shot_count AS shots,
    shot_unit,
    if(shot_count = 0 OR shot_unit = 'total', shot_count, NULL) AS support_size,
    coalesce(calibration, 'none') AS calibration,
    '' AS scoring_mode,
    CASE WHEN language LIKE 'en-%' THEN 'from English' WHEN system LIKE '% + gold POS' THEN 'gold POS' ELSE '' END AS variant,
    concat_ws(', ', task, if(language LIKE 'en-%', 'from-english', NULL)) AS problem,
    metric,
    value::DOUBLE AS value,
    sd::DOUBLE AS sd,
    uses_bitext::BOOLEAN AS uses_bitext,
    concurrent::BOOLEAN AS concurrent,
    target_dev_selection::BOOLEAN AS target_dev_selection,
    source,
    parameters,
    concat_ws(
        ' · ',
        if(dataset <> declared_dataset, format('Scored on {}, and not on {}.', dataset, declared_dataset), NULL),
        if(split IS NULL, 'The source does not say which split it scores.', NULL),
        rtrim(note, '.') || '.'
    ) AS note,
    position
FROM transcribed LEFT JOIN tasks USING (task);
