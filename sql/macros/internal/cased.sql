-- Text in the letter case that a tokenizer takes it in. nfc_normalize stops at a NUL, so it gets the pieces between.
create macro cased(owner, text) as case
    when not internal.source('lowercase', owner)::boolean then text
    when internal.source('tokenizer', owner) = 'kenlm' then lower(text)
    else lower(list_aggr([nfc_normalize(piece) for piece in string_split(text, chr(0))], 'string_agg', chr(0)))
end
