using StatsFuns: binomlogpdf, normcdf, normlogpdf

@derivatives (x=[0.0, 1.0, 0.5],) begin
    (normlogpdf(x[1], x[2], 0.0), normcdf(x[1], x[2], 0.0))
    (binomlogpdf(5, x[3], 2), binomlogpdf(4 + x[2], x[3], 0))
end

# The slope from inside the interval.
@test [gradient(Reverse, binomlogpdf, Const(5), p, Const(k))[2] for (p, k) in ((0.0, 0), (1e-20, 0), (1.0, 5))] == [-5, -5, 5]
