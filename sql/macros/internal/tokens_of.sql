-- The tokens of a text, by the tokenizer of a model or, for the owner '', of the corpus. A list is used as given.
create macro tokens_of(owner, text) as case
    when typeof(text) like '%]' then text::varchar[]
    when text is null or text::varchar = '' then []
    when internal.source('tokenizer', owner) not in ('whitespace', 'words', 'chars', 'kenlm') then error(
        'SQL cannot run the tokenizer ' || internal.source('tokenizer', owner)
        || ': pass a list of tokens, such as [''a'', ''b''], or use the Python method'
    )
    else [
        case internal.source('tokenizer', owner)
            when 'whitespace' then internal.tokenize_whitespace(cased)
            when 'words' then internal.tokenize_words(cased)
            when 'chars' then internal.tokenize_chars(cased)
            when 'kenlm' then internal.tokenize_kenlm(cased)
        end
        for cased in [internal.cased(owner, text::varchar)]
    ][1]
end
