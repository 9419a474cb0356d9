-- Nothing here reads or rewrites a table, so it is quick, and works on a damaged journal.

-- 1 where the error is that the person refused the call or stopped it.
ALTER TABLE tool_calls ADD COLUMN is_declined INTEGER NOT NULL DEFAULT 0;
ALTER TABLE activity ADD COLUMN declined_calls INTEGER NOT NULL DEFAULT 0;

-- What else a reply's price depends on. `extra_requests` is a JSON list, or null.
ALTER TABLE usage ADD COLUMN speed TEXT;
ALTER TABLE usage ADD COLUMN inference_geo TEXT;
ALTER TABLE usage ADD COLUMN web_searches INTEGER NOT NULL DEFAULT 0;
ALTER TABLE usage ADD COLUMN extra_requests TEXT;
ALTER TABLE shared_usage ADD COLUMN speed TEXT;
ALTER TABLE shared_usage ADD COLUMN inference_geo TEXT;
ALTER TABLE shared_usage ADD COLUMN web_searches INTEGER NOT NULL DEFAULT 0;
ALTER TABLE shared_usage ADD COLUMN extra_requests TEXT;

-- All that was billed: each reply, and the work on it that its own counts leave out.
CREATE VIEW requests AS
SELECT message_id, session_id, position, timestamp, 'reply' AS kind, model, speed, inference_geo,
    input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cache_write_1h_tokens,
    web_searches
FROM usage
UNION ALL
SELECT message_id, session_id, position, timestamp, json_extract(value, '$.kind'),
    json_extract(value, '$.model'), json_extract(value, '$.speed'), inference_geo,
    json_extract(value, '$.input_tokens'), json_extract(value, '$.output_tokens'),
    json_extract(value, '$.cache_read_tokens'), json_extract(value, '$.cache_write_tokens'),
    json_extract(value, '$.cache_write_1h_tokens'), 0
FROM usage, json_each(extra_requests) WHERE extra_requests IS NOT NULL;

-- Totals are priced at a model's base rates, unless some request in them has a surcharge or more
-- input than the model's first price tier takes. Those are priced from `requests`.
ALTER TABLE spending RENAME COLUMN is_long_context TO has_surcharge;
ALTER TABLE spending ADD COLUMN largest_input INTEGER NOT NULL DEFAULT 0;
ALTER TABLE spending ADD COLUMN web_searches INTEGER NOT NULL DEFAULT 0;

-- 1 once it has been read as the place that its agent uses, going by the environment.
ALTER TABLE sources ADD COLUMN was_default INTEGER NOT NULL DEFAULT 0;
