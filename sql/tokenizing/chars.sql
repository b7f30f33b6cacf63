-- tokenize(text): each character that is not white space, in normal form C. A marker on its own is one token.
-- Reads no table.
create macro tokenize(text) as
flatten(list_transform(
    regexp_extract_all(
        -- nfc_normalize stops at a NUL.
        list_aggr([nfc_normalize(piece) for piece in string_split(text, chr(0))], 'string_agg', chr(0)),
        '[^\pZ\t-\r\x1c-\x1f\x85]+'
    ),
    lambda run: regexp_extract_all(run, '^(?:<unk>|</?s>)$|.')
));
