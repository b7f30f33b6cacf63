-- One row is a model, as the manifest describes it.
create macro model_entries() as table
select unnest(from_json(internal.source('models'), '[{
    "model": "varchar", "method": "varchar", "max_order": "integer", "ngram_count": "bigint",
    "vocabulary_size": "bigint", "tokenizer": "varchar", "normalized": "boolean", "stale": "boolean",
    "prior": "double", "fallbacks": ["varchar"], "settings": "json",
    "parameters": [{"n": "integer", "name": "varchar", "value": "double"}]
}]'), max_depth := 2)
