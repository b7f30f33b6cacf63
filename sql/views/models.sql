-- One row is a model.
--
--   model: Its name.
--   method: How it was made.
--   max_order: The length of its longest n-grams.
--   ngram_count: Its rows in the view probabilities.
--   vocabulary_size: V, the words that it can predict. Perplexities compare only over one vocabulary.
--   tokenizer: How it splits text.
--   normalized: Whether its scores are probabilities that sum to 1.
--   stale: Whether the corpus has changed since it was estimated. It still works.
--   prior: The share of its group, for a model made by estimate --by.
--   fallbacks: Each place where the data was too thin for the method, and what was done instead.
--   settings: The options that it was made with, as JSON.
select * exclude (parameters)
from internal.model_entries()
