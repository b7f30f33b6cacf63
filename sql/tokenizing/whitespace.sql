-- tokenize(text): the runs of text between Unicode white space, in normal form C.
-- Reads no table. Markers stay where they stand.
create macro tokenize(text) as
regexp_extract_all(
    -- nfc_normalize stops at a NUL.
    list_aggr([nfc_normalize(piece) for piece in string_split(text, chr(0))], 'string_agg', chr(0)),
    '[^\pZ\t-\r\x1c-\x1f\x85]+'
);
