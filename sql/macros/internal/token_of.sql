-- One word as a token. It goes through the tokenizer where SQL can run that; a list of one token is used as given.
create macro token_of(owner, word) as case
    when word is null then null
    when
        typeof(word) not like '%]'
        and internal.source('tokenizer', owner) not in ('whitespace', 'words', 'chars', 'kenlm')
        then word::varchar
    else [
        if(len(found) = 1, found[1], error('that is not one word: the tokenizer makes it ' || found::varchar))
        for found in [internal.tokens_of(owner, word)]
    ][1]
end
