-- A row per result. `pooled` holds the mean and interval over the runs that differ in nothing but the seed.
CREATE TABLE measured AS
WITH totals AS (
    SELECT
        result_id,
        min(seed) AS seed,
        bool_or(origin = 'local') AS unpublished,
        min(created) AS created,
        max(shortened) AS shortened
    FROM run_files
    GROUP BY result_id
), results AS (
    -- The lowest seed speaks for all. Some columns depend on the seed where it draws a subset of the classes.
    SELECT
        totals.* EXCLUDE (seed),
        CASE WHEN json_exists(spec, 'imported') THEN 'imported' WHEN unpublished THEN 'local' ELSE 'shipped' END AS origin,
        method, setting, model, task, dataset, split, language, support_language, source_language, source_examples,
        ways, shots, shot_unit, support_size, scoring_mode, variant, uses_bitext, target_dev_selection, query_set,
        examples, split_size, unknown_share, note, spec
    FROM run_files JOIN totals USING (result_id, seed)
)
SELECT
    results.* EXCLUDE (note, shortened, spec),
    spec ->> 'revision' AS revision,
    json_exists(spec, 'private') AS private,
    concat_ws(
        ', ',
        task,
        nullif(spec ->> '$.options.direction', 'to-english'),
        (spec ->> 'ways') || '-way',
        (spec ->> '$.options.episodes') || ' episodes of ' || (spec ->> '$.options.episode_queries'),
        nullif(spec ->> '$.options.classes', 'all')
    ) AS problem,
    pooled.* EXCLUDE (result_id) REPLACE (
        coalesce((spec ->> 'low')::DOUBLE, low) AS low, coalesce((spec ->> 'high')::DOUBLE, high) AS high
    ),
    spec ->> 'imported' AS source,
    concat_ws(
        ' · ',
        if(dataset <> tasks.declared_dataset, format('Scored on {}, which the published systems were not.', dataset), NULL),
        if(split IS NULL, 'The source does not say which split it scores.', NULL),
        if(examples < split_size, format('Scored on {:,} of the {:,} {} examples.', examples, split_size, split), NULL),
        if(source_examples < tasks.full_train_size, format('Trained on {:,} of the {:,} examples that published systems had.', source_examples, tasks.full_train_size), NULL),
        if(method = 'transfer' AND support_language = source_language AND tasks.support_split = 'train', 'The support set comes from the data that the model was trained on.', NULL),
        if(calibration = 'batch', 'Batch calibration uses the unlabelled queries.', NULL),
        if(shortened > 0, format('Long queries that lost demonstrations: up to {} in a run.', shortened), NULL),
        if(unknown_share > 0.5, 'The tokenizer does not know most of this language''s tokens.', NULL),
        tasks.language_notes[language],
        nullif(note, '')
    ) AS note
FROM results JOIN pooled USING (result_id) LEFT JOIN tasks USING (task);

CREATE VIEW scores AS
SELECT
    origin, method, setting, model, task, dataset, split, language, support_language, source_language, source_examples,
    ways, shots, shot_unit, support_size, calibration, scoring_mode, variant, metric, value, low, high, seeds, examples,
    sd, floor, uses_bitext, concurrent, target_dev_selection, parameters, source, note, result_id, query_set, split_size,
    revision, created, problem, unknown_share, coalesce(unpublished, false) AS unpublished,
    coalesce(private, false) AS private
FROM (FROM measured UNION ALL BY NAME FROM published)
ORDER BY task, position NULLS FIRST, method, model, variant, language, support_size, calibration <> 'none', calibration, metric, result_id;

-- Results that differ in nothing but their prompt's wording. Report these, and never the best prompt.
CREATE VIEW prompt_spread AS
SELECT
    task, language, model, revision, trim(regexp_replace(variant, '(^|, )prompt \w+', ''), ', ') AS variant, shots, shot_unit,
    calibration, metric, query_set,
    count(*) AS prompts, avg(value) AS mean, stddev_samp(value) AS sd, min(value) AS lowest, max(value) AS highest
FROM measured
WHERE method = 'in-context'
GROUP BY ALL
HAVING count(DISTINCT measured.variant) > 1
ORDER BY ALL;
