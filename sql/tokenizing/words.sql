-- tokenize(text): words and numbers, and each ideograph, punctuation mark or emoji, in normal form C.
-- Reads no table.
create macro tokenize(text) as
flatten(list_transform(
    regexp_extract_all(
        -- nfc_normalize stops at a NUL.
        list_aggr([nfc_normalize(piece) for piece in string_split(text, chr(0))], 'string_agg', chr(0)),
        '[^\pZ\t-\r\x1c-\x1f\x85]+'
    ),
    lambda run: regexp_extract_all(
        run,
        -- A marker on its own.
        '^(?:<unk>|</?s>)$'
        -- Letters and digits, with points and commas between digits and apostrophes between letters.
        || '|(?:\pN(?:[.,]\pN)*|[^\PL\p{Han}]|[\pM_\x{ad}\x{200c}\x{200d}])+'
        || '(?:[''’](?:[^\PL\p{Han}]|[\pM\pN])+)*'
        -- Any other character, with its marks, its skin tone and whatever is joined to it.
        || '|.[\pM\x{1f3fb}-\x{1f3ff}]*(?:\x{200d}.[\pM\x{1f3fb}-\x{1f3ff}]*)*'
    )
));
