# Enzyme.jl's two threaded loops. In Ligase `Threads.@threads` serves as well.

"""
    Ligase.pmap(body, count, arguments...)

Calls `body(k, arguments...)` for each `k` in `1:count`, in a threaded loop, and returns `nothing`.
"""
function pmap(body::F, count::Integer, arguments::Vararg{Any,N}) where {F,N}
    Threads.@threads for k in 1:count
        body(k, arguments...)
    end
    return nothing
end

"""
    Ligase.@parallel variables... for i in range ... end

A threaded loop. The body gets its own binding of each of `variables`, so that none is boxed for being captured.
"""
macro parallel(operands...)
    loop, variables = isempty(operands) ? (nothing, ()) : (last(operands), Base.front(operands))
    Meta.isexpr(loop, :for) && Meta.isexpr(loop.args[1], :(=)) && all(name -> name isa Symbol, variables) ||
        throw(ArgumentError("@parallel takes the names of variables, and then a for loop over one range"))
    (index, range), body = map(esc, loop.args[1].args), esc(loop.args[2])
    return quote
        local items = $range
        local step = (k, listed, $(map(esc, variables)...)) -> begin
            # A loop of one turn, in which `continue` has its meaning.
            for $index in (listed[begin+k-1],)
                $body
            end
        end
        pmap(step, length(items), items, $(map(esc, variables)...))
    end
end
