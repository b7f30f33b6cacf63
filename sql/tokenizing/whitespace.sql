-- tokenize(text): the runs of text between Unicode white space, in normal form C.
-- Reads no table. Markers stay where they stand.
create macro tokenize(text) as
regexp_extract_all(nfc_normalize(text), '[^\pZ\t-\r\x1c-\x1f\x85]+');
