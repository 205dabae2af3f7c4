# Functions with a derivative of the user's, or with none.
#
# Julia itself runs such a function and its rule, on copies of the arguments. So they may do all that
# differentiated code may not. The plugin sees one call, `ligase_link`, from the floats of the
# arguments to those of the outputs, and `prelude.ll` gives that call rules which come back here.

"The named tuple that [`@rule`](@ref) gives for a call."
function rule_of end

"The positions of the arguments that a call writes to."
function written_by end

## One call, on flat vectors

"Whether a result of type `T` is an output of its own, beside the `written` arguments."
is_extra(::Type{T}, written::Tuple) where {T} = isempty(written) || holds_floats(T) && !any(x -> x isa T, written)

"What the rule knows as `y`: the written arguments and then the result, or the only one of those."
function outputs_of(value::Any, written::Tuple)
    outputs = is_extra(typeof(value), written) ? (written..., value) : written
    return length(outputs) == 1 ? only(outputs) : outputs
end

picked(arguments::Tuple, positions::Tuple) = map(k -> arguments[k], positions)

"A function's rule at one point. The rule may keep `arguments`."
struct Linearization{F,A<:Tuple,R<:NamedTuple,V,Y}
    f::F
    arguments::A
    rule::R
    value::V
    outputs::Y
    "The arguments after the call."
    left::A
end

"Runs `f` and its rule on arguments like `templates`, whose floats are `x`."
function Linearization(f::F, templates::Tuple, x::Vector{Float64}) where {F}
    arguments, positions = rebuild(templates, x), written_by(f, templates...)
    rule = rule_of(f, arguments...)
    rule isa NamedTuple && keys(rule) ⊆ (:value, :jvp, :vjp) && (haskey(rule, :jvp) || haskey(rule, :vjp)) ||
        throw(DifferentiationError(lazy"the rule for $f must give a named tuple with jvp, vjp or both, and perhaps value"))
    left = haskey(rule, :value) || isempty(positions) ? arguments : rebuild(templates, x)
    value = haskey(rule, :value) ? rule.value : f(left...)
    return Linearization(f, arguments, rule, value, outputs_of(value, picked(left, positions)), left)
end

unit_vector(n::Int, k::Int) = setindex!(zeros(n), 1.0, k)

"The sum of the products whose `weights` are not just zero."
weighed(terms::Vector{Float64}, weights::Vector{Float64}) =
    sum(k -> is_just_zero(weights[k]) ? 0.0 : terms[k] * weights[k], eachindex(terms); init=0.0)
is_just_zero(weight::Float64) = iszero(weight)
@overlay is_just_zero(weight::Float64) = unless_varied(iszero, weight)

"The tangents of the outputs. Without `jvp` each costs a call of `vjp`."
function push_forward(at::Linearization, dx::Vector{Float64})
    haskey(at.rule, :jvp) && return flatten_like(at.outputs, at.rule.jvp(at.outputs, rebuild(at.arguments, dx)...))
    m = flat_length(at.outputs)
    return Float64[weighed(pull_back(at, unit_vector(m, k)), dx) for k in 1:m]
end

"The adjoints of the arguments. Without `vjp` each costs a call of `jvp`."
function pull_back(at::Linearization, seed::Vector{Float64})
    if haskey(at.rule, :vjp)
        shares = at.rule.vjp(at.outputs, rebuild(at.outputs, seed))
        return flatten_like(length(at.arguments) == 1 ? only(at.arguments) : at.arguments, shares)
    end
    n = flat_length(at.arguments)
    return Float64[weighed(push_forward(at, unit_vector(n, k)), seed) for k in 1:n]
end

"What a second derivative differentiates."
map_at(linear_map::M, f::F, templates::Tuple, x::Vector{Float64}, from::Vector{Float64}) where {M,F} =
    linear_map(Linearization(f, templates, x), from)

## What a derivative asks

"Whether two values of one type are alike in all their parts."
function is_same(a::T, b::T) where {T}
    (a === b || isbitstype(T)) && return a === b
    a isa Dense && return size(a) == size(b) && all(i -> isassigned(a, i) ? isassigned(b, i) && is_same(a[i], b[i]) : !isassigned(b, i), eachindex(a))
    return !is_sealed(a) && all(i -> is_same(getfield(a, i), getfield(b, i)), 1:fieldcount(T))
end
is_same(::Any, ::Any) = false

function check_unchanged(f::Any, before::Tuple, after::Tuple, written::Tuple, remedy::String)
    for k in eachindex(before)
        (k in written ? size(before[k]) == size(after[k]) : is_same(before[k], after[k])) ||
            throw(DifferentiationError("$f has changed its argument $k; $(k in written ? "it may not resize it" : remedy)"))
    end
end

"Whether two values have floats in the same memory. Views of one array that are apart have not."
function share_floats(@nospecialize(a), @nospecialize(b))
    a isa AbstractArray{<:Inexact} && b isa AbstractArray{<:Inexact} && return Base.mightalias(a, b)
    own = Span[]
    each_reachable(x -> holds_floats(typeof(x)) && (push!(own, span_of(x)); true), Any[a])
    whole = merged(own)
    return any_reachable(x -> meets(whole, span_of(x)), Any[b])
end

"The function gets copies, so nothing that is written to, or may be later, can share memory with an argument."
function check_apart(@nospecialize(f), @nospecialize(given::Tuple), positions::Tuple, @nospecialize(at::Linearization))
    for k in positions, other in eachindex(given)
        other != k && share_floats(given[k], given[other]) &&
            throw(DifferentiationError("$f has a rule, and writes to memory that it also gets as argument $other; pass a copy"))
    end
    is_extra(typeof(at.value), picked(at.left, positions)) && share_floats(at.value, at.left) &&
        throw(DifferentiationError("$f has a rule, and its result shares memory with an argument; return a copy"))
    return nothing
end

"Whether the call keeps derivatives for `x` in a table, since `x` holds its floats in a library's memory."
hides_derivatives(::Monitor, ::Any) = false

function check_no_hidden_derivatives(monitor::Monitor, @nospecialize(f), @nospecialize(arguments::Tuple))
    !isempty(monitor.factorizations) && any_reachable(x -> hides_derivatives(monitor, x), Any[f, arguments]; through_code=true) &&
        throw(DifferentiationError("$f has a rule, and can reach the factorisation of an active sparse matrix; pass the matrix"))
    return nothing
end

struct RuleCall{L<:Linearization}
    at::L
    x::Vector{Float64}
    y::Vector{Float64}
end

"Runs a function with a rule. Returns the number of this call, its value and its outputs."
function run_rule(monitor::Monitor, f::F, given::Tuple, arguments::Tuple) where {F}
    has_tasks(monitor) && check_no_wait(monitor, Any[f, arguments])
    check_no_hidden_derivatives(monitor, f, arguments)
    x, positions = flatten(arguments), written_by(f, arguments...)
    at = Linearization(f, arguments, x)
    check_unchanged(f, arguments, at.left, positions, "list that in its rule, as in @rule writes=y f!(y, x) = ...")
    written = picked(at.left, positions)
    is_extra(typeof(at.value), written) || !holds_floats(typeof(at.value)) || any(y -> y === at.value, written) ||
        throw(DifferentiationError("$f returns an array of the type of one that it writes to, and not that one"))
    check_apart(f, given, positions, at)
    check_arrays(f, (arguments, at.outputs))
    push!(monitor.rules, RuleCall(at, x, flatten(at.outputs)))
    return length(monitor.rules), something(findfirst(y -> y === at.value, written), 0), at.value, at.outputs
end

"""
Writes the outputs to the first vector, or else applies a linear map to that and writes the second. For
the tangent of a map those two are tangents, and the others are that of `x` and the map's operand.
"""
function serve((; at, x, y)::RuleCall, job::RuleJob, addresses::Ptr{Ptr{Float64}})
    vector(k::Int, like::Vector{Float64}) = unsafe_wrap(Array, unsafe_load(addresses, k), length(like))
    job == VALUE && return copy!(vector(1, y), y)
    linear_map, domain, range = job in (TANGENT, TANGENT_OF_TANGENT) ? (push_forward, x, y) : (pull_back, y, x)
    from, to = copy(vector(1, domain)), vector(2, range)
    if job in (TANGENT, ADJOINT) || all(iszero, vector(4, domain))
        # An unused call keeps its NaNs to itself.
        return to .= all(iszero, from) ? 0.0 : linear_map(at, from)
    end
    point, operand = Duplicated(copy(x), copy(vector(3, x))), Duplicated(copy(vector(4, domain)), from)
    return to .= only(autodiff(Forward, map_at, Const(linear_map), Const(at.f), Const(at.arguments), point, operand))
end

serve_rule(monitor::Monitor, call::Int, job::RuleJob, addresses::Ptr{Ptr{Float64}}) =
    (serve(monitor.rules[call], job, addresses); nothing)

## In differentiated code

"The type of the result: the one that the definition declares, or else the one that Julia infers."
@inline function declared_type(::Type{Declared}, f::F, arguments::Tuple) where {Declared,F}
    T = Declared === Any ? plain_result_type(typeof((f, arguments...))) : Declared
    return T === Union{} ? Nothing : T
end

"A dynamic call of this runs only if it can reach nothing active."
require_constant(@nospecialize(x)) = false

"Refuses if `x`, or a global that its methods name, may lead to active values. A closed derivative has a guard for that."
@inline assume_constant(x::Any) =
    is_open() ? Base.inferencebarrier(require_constant)(x)::Bool : (ccall("extern ligase_reach", llvmcall, Cvoid, (Any,), x); false)

function call_by_rule(::Type{Declared}, f::F, given::Tuple) where {Declared,F}
    arguments, positions = map(for_rule, given), written_by(f, given...)
    T = declared_type(Declared, f, arguments)
    isconcretetype(T) || throw(DifferentiationError(
        lazy"$f has a rule, and the type of its result is not inferred; declare it, as in @rule f(x)::Float64 = ..."))
    assume_constant((f, Named{typeof(arguments)}()))
    targets = picked(given, positions)
    Y = result_type(outputs_of, T, typeof(picked(arguments, positions)))
    call, returned, value, templates = observe_throwing(run_rule, current_monitor(), f, given, arguments)::Tuple{Int,Int,T,Y}
    x, y = flatten(arguments), Vector{Float64}(undef, flat_length(templates))
    GC.@preserve x y ccall("extern ligase_link", llvmcall, Cvoid, (Int, Ptr{Float64}, Int, Ptr{Float64}, Int), call, x, length(x), y, length(y))
    outputs = rebuild(templates, y)
    isempty(targets) && return outputs
    has_extra = is_extra(T, picked(arguments, positions))
    listed = length(targets) + has_extra == 1 ? (outputs,) : outputs
    map(copyto!, targets, listed[1:length(targets)])
    return has_extra ? last(listed) : holds_floats(T) ? targets[returned] : value
end

"Runs an inactive function, with a copy of each argument that `is_active`."
function run_inactive(monitor::Monitor, f::F, arguments::Tuple, is_active::Tuple) where {F}
    has_tasks(monitor) && check_no_wait(monitor, Any[f, arguments])
    passed = map((x, is_copied) -> is_copied ? map_floats(identity, x) : x, arguments, is_active)
    value = f(passed...)
    check_unchanged(f, arguments, passed, (), "an inactive function may not write to what has a derivative")
    return value
end

"Whether a float of `x` may have a derivative. Where the types do not tell, a guard refuses if one may."
holds_varied(x::Float) = is_varied(x)
holds_varied(x::Dense{E}) where {E} = holds_floats(E) && (isconcretetype(E) ? any(holds_varied, x) : assume_constant(x))
@generated holds_varied(x::T) where {T} =
    !is_composite(T) ? false : !all(F -> isconcretetype(F) || !holds_floats(F), fieldtypes(T)) ? :(assume_constant(x)) :
    :(|(false, $((:(isdefined(x, $i) && holds_varied(getfield(x, $i))) for i in 1:fieldcount(T) if holds_floats(fieldtype(T, i)))...)))

function call_inactive(::Type{Declared}, f::F, arguments::Tuple) where {Declared,F}
    is_active = map(x -> has_mutable_floats(typeof(x)) && holds_varied(x), arguments)
    return observe_throwing(run_inactive, current_monitor(), f, arguments, is_active)::declared_type(Declared, f, arguments)
end
