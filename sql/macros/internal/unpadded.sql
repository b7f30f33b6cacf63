-- A list of tokens without a leading <s> or a trailing </s>.
create macro unpadded(tokens) as
tokens[if(tokens[1] = '<s>', 2, 1):len(tokens) - if(tokens[-1] = '</s>', 1, 0)]
