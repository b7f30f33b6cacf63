-- A list of tokens without a leading <s> or a trailing </s>.
create macro unpadded(tokens) as
tokens[1 + (tokens[1] is not distinct from '<s>')::integer:len(tokens) - (tokens[-1] is not distinct from '</s>')::integer]
