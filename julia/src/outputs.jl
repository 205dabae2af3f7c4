# Reverse mode for a function that returns more than one real number.
#
# The function's floats are written to an active vector, whose shadow in each lane is that lane's seed.

"Makes a call and, unless `output` is empty, writes the floats of its value there."
function write_output(output::Vector{Float64}, parts::Tuple, actives::Vararg{Any,N}) where {N}
    value = apply(parts, actives)
    if !isempty(output)
        flat_length(value) == length(output) || unrepeatable()
        write_floats!(Cursor(output), value)
    end
    return value
end

"`reverse_sweep` with one vector of `seeds` in each lane, for the floats of the value in the order of `flatten`."
function seeded_sweep(call::Call, actives::Tuple, lanes::NTuple{W,Tuple}, seeds::NTuple{W,Vector{Float64}}, series::Series) where {W}
    _, writing, operands = prepare(Val(:constant), write_output, (zero(first(seeds)), Const(call.parts)))
    holes = ntuple(k -> Hole{1 + k}(), Val(length(actives)))
    value, shadows = reverse_sweep(Call{:constant}((writing.parts..., holes...)), (operands..., actives...),
                                   map((seed, lane) -> (seed, lane...), seeds, lanes), series)
    return value, map(Base.tail, shadows)
end

"The mutable objects among `actives`, each with its shadow, or marked constant by being its own."
function shadow_routes(actives::Tuple, shadows::Tuple)
    routes = Routes([], IdDict(), true)
    map_fields(i -> add_active!(routes, i, actives[i], shadows[i]), actives)
    return routes.all
end

"`map_floats` of the shadows of `actives`, in which what is its own shadow stays so."
function map_shadows(f::F, actives::Tuple, shadows::Tuple) where {F}
    routes = shadow_routes(actives, shadows)
    spans = unique!(Span[span_of(route.shadow) for route in routes if route.kind == :active && !isempty(span_of(route.shadow))])
    length(merged(spans)) == length(spans) || throw(ArgumentError("the shadows of two arrays overlap; give each its own, with make_zero"))
    return map_floats(f, shadows, IdDict{Any,Any}(route.object => route.object for route in routes if route.kind == :constant))
end
