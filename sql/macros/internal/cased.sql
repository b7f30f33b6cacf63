-- Text in the letter case that a tokenizer takes it in.
create macro cased(owner, text) as case
    when not internal.source('lowercase', owner)::boolean then text
    when internal.source('tokenizer', owner) = 'kenlm' then lower(text)
    else lower(nfc_normalize(text))
end
