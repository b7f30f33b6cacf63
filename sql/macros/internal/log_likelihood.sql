-- Dunning's G² of a 2 x 2 table, from one cell, its row's total, its column's total and the grand total.
--
--   G² = 2 sum of O ln(O / E) over the four cells;  E = row total * column total / total;  0 ln 0 = 0
create macro log_likelihood(cell, row_total, column_total, total) as greatest(0, 2 * (
    internal.weighted_log(cell, row_total::double * column_total / total)
    + internal.weighted_log(row_total - cell, row_total::double * (total - column_total) / total)
    + internal.weighted_log(column_total - cell, (total - row_total)::double * column_total / total)
    + internal.weighted_log(
        total - row_total - column_total + cell, (total - row_total)::double * (total - column_total) / total
    )
))
