-- tokenize(text): the runs of text between NUL, tab, line ends and spaces, as KenLM splits. Nothing is normalized.
-- Reads no table. Markers stay where they stand.
create macro tokenize(text) as
regexp_extract_all(text, '[^\x00\t\r\n ]+');
