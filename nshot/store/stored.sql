-- A row for each stored result, metric and calibration. `pooled` holds the mean and the interval over its runs.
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
        totals.*, method, setting, model, task, dataset, split, language, support_language, source_language,
        source_examples, ways AS classes, shots, shot_unit, support_size, scoring_mode, uses_bitext,
        target_dev_selection, query_set, examples, split_size, unknown_share, note, settings,
        environment ->> 'answers' AS answers, environment ->> 'training data' AS training,
        settings ->> 'test_data' AS test_file,
        spec ->> [
            'imported', 'variant', 'low', 'high', 'revision', 'private', 'ways', 'data', 'options', 'fixed_support'
        ] AS spec
    FROM run_files JOIN totals USING (result_id, seed)
)
SELECT
    results.* EXCLUDE (spec),
    spec[1] AS imported_from,
    spec[2] AS imported_variant,
    coalesce(spec[3]::DOUBLE, low) AS low,
    coalesce(spec[4]::DOUBLE, high) AS high,
    spec[5] AS revision,
    spec[6] IS NOT NULL AS private,
    spec[7]::INTEGER AS ways,
    spec[10] IS NOT NULL AS fixed_support,
    spec[8] AS data,
    spec[9] AS options,
    pooled.* EXCLUDE (result_id, low, high)
FROM results JOIN pooled USING (result_id)
-- Versions and editions are numbered in this order.
ORDER BY unpublished, created DESC, result_id
