-- O ln(O / E), which is 0 where O is 0.
create macro weighted_log(observed, expected) as if(observed = 0, 0, observed * ln(observed / expected))
