using LogExpFunctions

# Ties, zeros and ones.
@derivatives (x=[0.0, 0.0, 1.0, 1.0],) begin
    logaddexp(x[1], x[2])
    logsubexp(x[1], x[3])
    logsumexp(x)
    logsumexp(reshape(x, 2, 2); dims=1)
    logsumexp!(zeros(2), reshape(x, 2, 2)')
    logsumexp(a for a in x)
    logsumexp((x[1], x[2]))
    (xlogy(x[1], 2x[3]), xlog1py(x[1], x[3]), xexpy(x[1], x[2]), xexpx(x[1]), xlogx(x[3]))
    (logistic(x[1]), logit(x[3] / 2), log1pexp(x[1]), log1mexp(-x[3]), logcosh(x[1]), log1psq(x[1]), log1pmx(x[1]))
    softmax(x)
end

@test gradient(Reverse, logaddexp, 0.0, 0.0) == (0.5, 0.5)
@test gradient(Reverse, logaddexp, -Inf, 1.0) == (0, 1)
@test hessian(logsumexp, zeros(2)) ≈ [1 -1; -1 1] / 4
@test gradient(Reverse, logistic, 40.0)[1] ≈ exp(-40)
@test gradient(Reverse, p -> xlogy(0, p), 0.0) == (0,)
