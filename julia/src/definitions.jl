# How users define rules, and check them.

"The parts of `f(x::A, ::B)::T where {...}`."
struct Signature
    f::Any
    "Each has a name."
    parameters::Vector{Any}
    result::Any
    variables::Vector{Any}
end

function Signature(code::Any)
    variables, result = [], Any
    while Meta.isexpr(code, (:where, :(::)))
        code.head == :where ? prepend!(variables, code.args[2:end]) : (result = code.args[2])
        code = code.args[1]
    end
    Meta.isexpr(result, :where) && (append!(variables, result.args[2:end]); result = result.args[1])
    Meta.isexpr(code, :call) || throw(ArgumentError("expected a call such as f(x::Real), and not $code"))
    any(x -> Meta.isexpr(x, (:parameters, :kw)), code.args) &&
        throw(ArgumentError("$code has keywords or defaults; wrap it in a function that has none"))
    named(x::Any) = Meta.isexpr(x, :...) ? Expr(:..., named(x.args[1])) : Meta.isexpr(x, :(::), 1) ? :($(gensym())::$(x.args[1])) : x
    return Signature(code.args[1], map(named, code.args[2:end]), result, variables)
end

"How a parameter is passed on."
passed(x::Any) = Meta.isexpr(x, :...) ? Expr(:..., passed(x.args[1])) : Meta.isexpr(x, :(::)) ? x.args[1] : x

method_of(s::Signature, call::Expr, body::Any) = Expr(:function, Expr(:where, call, s.variables...), Expr(:block, body))

"A method of this package's function `name`, for a call with that signature."
method_for(s::Signature, name::Symbol, body::Any) =
    method_of(s, :($(GlobalRef(Ligase, name))(::typeof($(s.f)), $(s.parameters...))), body)

function overlay_for(s::Signature, stand_in::Function, source::LineNumberNode)
    definition = method_of(s, :($(s.f)($(s.parameters...))), :($stand_in($(s.result), $(s.f), ($(map(passed, s.parameters)...),))))
    pushfirst!(definition.args[2].args, source)
    return Expr(:macrocall, GlobalRef(Base.Experimental, Symbol("@overlay")), source, GlobalRef(Ligase, :OVERLAYS), definition)
end

function define_rule(s::Signature, body::Any, writes::Any, source::LineNumberNode)
    position(name::Any) = @something(findfirst(x -> passed(x) === name, s.parameters),
                                     throw(ArgumentError("$name is listed in writes, and is no parameter of $(s.f)")))
    positions = Tuple(map(position, Meta.isexpr(writes, :tuple) ? writes.args : [writes]))
    return Expr(:block, method_for(s, :rule_of, body), method_for(s, :written_by, positions),
                overlay_for(s, call_by_rule, source), nothing)
end

"""
    @rule f(x...) = (; jvp = (y, dx...) -> dy, vjp = (y, dy) -> (dx...,))
    @rule writes=out f!(out, x...) = ...

Gives `f` a derivative. The right side, or the body of a `function`, runs before each call, and needs
only one of `jvp` and `vjp`. With a member `value`, it takes the place of that call.

`y` is the result. If `f` writes to some arrays among its arguments, `y` is those, and then any other
result that holds floats. `vjp` returns one gradient if there is one argument, and else a tuple.
"""
macro rule(parts...)
    options, definition = parts[1:end-1], last(parts)
    Meta.isexpr(definition, (:(=), :function), 2) && length(options) <= 1 &&
        all(x -> Meta.isexpr(x, :(=)) && x.args[1] === :writes, options) ||
        throw(ArgumentError("@rule takes a method's definition, perhaps after writes=argument"))
    writes = isempty(options) ? :(()) : only(options).args[2]
    return esc(define_rule(Signature(definition.args[1]), definition.args[2], writes, __source__))
end

"""
    @inactive f(x...)

Makes the result of `f` a constant. Julia runs it as it is, so it may do anything but write to what has a derivative.
"""
macro inactive(signature::Expr)
    return esc(Expr(:block, overlay_for(Signature(signature), call_inactive, __source__), nothing))
end

"The rule that `ChainRulesCore.rrule` gives, once that package is loaded."
from_rrule(f::Any, arguments...) = throw(DifferentiationError("load ChainRulesCore to use its rule for $f"))

"""
    @import_rrule f(::A, ::B)

Gives `f` the derivative that `ChainRulesCore.rrule` has for arguments of these types.
"""
macro import_rrule(signature::Expr)
    s = Signature(signature)
    return esc(define_rule(s, :($from_rrule($(s.f), $(map(passed, s.parameters)...))), :(()), __source__))
end

"""
    check_rule(f, arguments...; step=1e-5, rtol=1e-6)

Compares the rule for `f` with central differences, by each float of the arguments that are not
[`Const`](@ref). Returns `true`, or throws an error that says where they differ.
"""
function check_rule(f::F, given::Vararg{Any,N}; step::Real=1e-5, rtol::Real=1e-6) where {F,N}
    arguments = map(x -> for_rule(x isa Const ? x.val : x), given)
    applicable(rule_of, f, arguments...) || throw(ArgumentError("$f has no rule for $(typeof(arguments))"))
    x = flatten(arguments)
    at = Linearization(f, arguments, x)
    function plain_call(x::Vector{Float64})
        left = rebuild(arguments, x)
        return flatten(outputs_of(f(left...), picked(left, written_by(f, left...))))
    end
    y, n = plain_call(x), length(x)
    isapprox(flatten(at.outputs), y; rtol) || error("the value in the rule for $f is not the function's")
    rows = haskey(at.rule, :vjp) ? [pull_back(at, unit_vector(length(y), i)) for i in eachindex(y)] : nothing
    owners = [(k, j) for k in 1:N for j in 1:flat_length(arguments[k])]
    for (column, (k, j)) in enumerate(owners)
        given[k] isa Const && continue
        h, unit = step * max(abs(x[column]), 1), unit_vector(n, column)
        expected = (plain_call(x + h * unit) - plain_call(x - h * unit)) / 2h
        for name in filter(name -> name !== :value, keys(at.rule))
            found = name === :jvp ? push_forward(at, unit) : getindex.(rows, column)
            isapprox(found, expected; rtol, atol=rtol * step * LinearAlgebra.norm(y) / h) ||
                error("the $name of $f gives $found by float $j of argument $k, and differences give $expected")
        end
    end
    return true
end
