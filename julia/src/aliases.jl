# Memory that a call can reach by two routes.
#
# Each route has its own shadow, or none. If they differ, the derivative is right only as long as
# nothing is written there. Whether something is cannot be told from the values afterwards, so such
# a call runs a derivative that checks its accesses.

"An array or a mutable object, and one way in which the function can get it."
struct Route
    "`:active`, `:constant` for an argument or a captured variable, or `:global`."
    kind::Symbol
    object::Any
    shadow::Any
    "Which active values lead here."
    arguments::Vector{Int}
    "The views through which it is reached, with `nothing` for the whole."
    views::Vector{Any}
end

struct Routes
    all::Vector{Route}
    by_object::IdDict{Any,Vector{Route}}
    is_reverse::Bool
end

"Returns whether the route is new."
function add_route!(routes::Routes, kind::Symbol, @nospecialize(x), @nospecialize(dx), argument::Int, @nospecialize(view))
    known = get!(Vector{Route}, routes.by_object, x)
    found = findfirst(route -> route.kind == kind && route.shadow === dx, known)
    found === nothing && push!(routes.all, last(push!(known, Route(kind, x, dx, [], []))))
    route = known[something(found, length(known))]
    is_new = !(argument in route.arguments)
    is_new && push!(route.arguments, argument)
    push!(route.views, view)
    return is_new
end

const PlainView = SubArray{<:Inexact,<:Any,<:Array}

"Adds the routes through an active value. A shadow of the wrong shape is left for `mirror!` to report."
function add_active!(routes::Routes, argument::Int, x::T, dx::Any) where {T}
    holds_floats(T) && dx isa T || return nothing
    if x isa PlainView && parent(x) !== parent(dx)
        add_route!(routes, :active, parent(x), parent(dx), argument, x)
        return nothing
    elseif ismutable(x) && x === dx
        x isa Memory && isempty(x) && return nothing
        routes.is_reverse || throw(ArgumentError(
            "$(describe(x)) is its own shadow; pass a copy to have it as the direction, or zeros to keep it constant"))
        each_reachable(part -> (ismutable(part) && add_route!(routes, :constant, part, nothing, 0, nothing); true), Any[x])
        return nothing
    end
    ismutable(x) && !add_route!(routes, :active, x, dx, argument, nothing) && return nothing
    if x isa Dense
        isbitstype(eltype(x)) || length(x) != length(dx) || foreach(eachindex(x)) do i
            isassigned(x, i) && isassigned(dx, i) && add_active!(routes, argument, x[i], dx[i])
        end
    elseif !isbitstype(T)
        map_fields(i -> isdefined(x, i) && isdefined(dx, i) && add_active!(routes, argument, getfield(x, i), getfield(dx, i)), x)
    end
    return nothing
end

header_of(@nospecialize(x)) = x isa Array ? span(address_of(x), object_bytes(x)) : NOWHERE

"All the bytes that a write to one of the objects may change."
function spans_of(objects::Vector{Any})
    spans = Span[]
    for x in objects
        push!(spans, span_of(x), header_of(x))
    end
    return merged(spans)
end

"Adds a route for each object that `roots` lead to and that lies in `spans`."
function add_others!(routes::Routes, kind::Symbol, roots::Vector{Any}, spans::Vector{Span})
    each_reachable(roots) do @nospecialize(x)
        object = x isa SubArray && x isa PlainView ? getfield(x, :parent) : x
        (ismutable(object) || object isa Ptr) && (meets(spans, span_of(object)) || meets(spans, header_of(object))) &&
            add_route!(routes, kind, object, nothing, 0, object === x ? nothing : x)
        return object isa Array ? !has_plain_elements(object) : !(is_long_list(x) && is_clear_of(spans, x)::Bool)
    end
end

"The bytes of a route's object, or of its shadow."
struct Claim
    route::Route
    is_shadow::Bool
    bytes::Span
end

owner(claim::Claim) = claim.is_shadow ? claim.route.shadow : claim.route.object

"Calls `visit` on each pair of claims that overlap."
function each_overlap(visit::F, routes::Vector{Route}) where {F}
    claims = Claim[]
    for route in routes, is_shadow in (false, true)
        x = is_shadow ? route.shadow : route.object
        x === nothing && continue
        bytes = span_of(x)
        push!(claims, Claim(route, is_shadow, isempty(bytes) ? header_of(x) : bytes))
    end
    sort!(filter!(claim -> !isempty(claim.bytes), claims); by=claim -> first(claim.bytes))
    for (i, claim) in enumerate(claims)
        for other in view(claims, i+1:length(claims))
            first(other.bytes) <= last(claim.bytes) || break
            visit(claim, other)
        end
    end
end

"Which elements of its array a route's views have."
function elements_of(route::Route)
    marks = falses(size(route.object))
    foreach(part -> fill!(view(marks, parentindices(part)...), true), route.views)
    return marks.chunks::Vector{UInt64}
end

"Whether two claims are through views of one array that have no element in common."
function are_apart(a::Claim, b::Claim)
    (any(isnothing, a.route.views) || any(isnothing, b.route.views)) && return false
    return a.bytes == b.bytes && eltype(owner(a)) === eltype(owner(b)) &&
           all(iszero, elements_of(a.route) .& elements_of(b.route))
end

"Whether the program's code can get from a view to the rest of its array."
names_parent(roots::Vector{Any}) = any_reachable(x -> x === parent, roots; through_code=true)

"Whether each byte that two active routes share has the same shadow in both."
function agree(a::Route, b::Route)
    a.object isa Dense && b.object isa Dense || return false
    displacement(route::Route) = first(span_of(route.shadow)) - first(span_of(route.object))
    return displacement(a) == displacement(b) && are_mirrored_alike(a, b)
end

"Whether the mirrors of two arrays overlap wherever their shadows do."
are_mirrored_alike(a::Route, b::Route) =
    mirror_key(a.object, a.shadow) === mirror_key(b.object, b.shadow) ||
    is_in_place(a.object, a.shadow)::Bool && is_in_place(b.object, b.shadow)::Bool

"What a call must not do to the memory that it can reach twice."
struct Hazards
    routes::Vector{Route}
    "What it must not write."
    frozen::Vector{Any}
    "What it must not read either."
    hidden::Vector{Any}
    "The active values that a global leads to. The function gets copies, which tells the routes apart."
    displaced::Vector{Int}
end

function judge!(hazards::Hazards, a::Claim, b::Claim, is_reverse::Bool)
    rank(claim::Claim) = claim.is_shadow ? 0 : claim.route.kind == :active ? 1 : 2
    rank(a) > rank(b) && return judge!(hazards, b, a, is_reverse)
    one, other = a.route, b.route
    if a.is_shadow && !b.is_shadow && is_reverse
        other.kind == :active && throw(ArgumentError(
            "a shadow shares memory with $(describe(other.object)) that is differentiated by; make one with make_zero"))
        push!(hazards.hidden, one.shadow)
    elseif other.kind == :global && !a.is_shadow
        union!(hazards.displaced, one.arguments)
    else
        b.is_shadow && one.shadow !== other.shadow && !are_mirrored_alike(one, other) &&
            throw(ArgumentError("the shadows of two arrays overlap; give each its own, with make_zero"))
        push!(hazards.frozen, one.object, other.object)
    end
end

function find_hazards(routes::Routes, constants::Vector{Any}, globals::Vector{Any})
    active = filter(route -> route.kind == :active, routes.all)
    spans = spans_of(Any[x for route in active for x in Any[route.object, route.shadow]])
    add_others!(routes, :constant, constants, spans)
    add_others!(routes, :global, globals, spans)
    hazards = Hazards(routes.all, [], [], [])
    each_overlap(routes.all) do a::Claim, b::Claim
        actives = count(claim -> claim.route.kind == :active, (a, b))
        actives == 0 || actives == 2 && a.is_shadow == b.is_shadow && agree(a.route, b.route) ||
            are_apart(a, b) && !names_parent(constants) || judge!(hazards, a, b, routes.is_reverse)
    end
    return hazards
end

has_other_owner(owners::Owners, x::Any) = (own = owner_of(x); own != 0 && !(own in owners))

"Settles the common case without listing any route."
function are_plainly_apart(varied::Tuple, constants::Tuple, globals::Vector{Any})
    owners = @something distinct_owners(varied) return false
    is_apart = Base.Fix1(has_other_owner, owners)
    return all_reached(is_apart, constants) && all(x -> all_reached(is_apart, x)::Bool, globals)
end

"""
The hazards of a call on `actives` with these `shadows`, in which the function and its constant arguments
are `constants`, and whose code names `globals`. Shadows that `are_own` were made from `actives`, and share memory only as those do.
"""
function find_hazards(actives::Tuple, shadows::Tuple, constants::Tuple, globals::Vector{Any}, is_reverse::Bool; are_own::Bool=false)
    are_plainly_apart(are_own ? actives : (actives, shadows), constants, globals) && return Hazards([], [], [], [])
    routes = Routes([], IdDict(), is_reverse)
    map_fields(i -> add_active!(routes, i, actives[i], shadows[i]), actives)
    return find_hazards(routes, Any[constants], globals)
end

"The hazards of all the lanes whose shadows the caller has given. No two lanes may share any."
function join_lanes(each::Tuple{Vararg{Hazards}}, @nospecialize(actives::Tuple), @nospecialize(lanes::Tuple))
    function spans_behind(@nospecialize(values))
        spans = Span[]
        each_reachable(x -> holds_floats(typeof(x)) && (push!(spans, span_of(x)); true), Any[values])
        return merged(spans)
    end
    constant = spans_behind(actives)
    own = Span[s for lane in lanes for s in spans_behind(lane) if !meets(constant, s)]
    length(merged(own)) == length(own) || throw(ArgumentError("two shadows of a batch share memory; give each its own"))
    return Hazards(ntuple(i -> reduce(union, map(hazards -> getfield(hazards, i), each)), fieldcount(Hazards))...)
end

"""
The values that the function is to get: copies if `is_copied`, but for `kept` and for what is frozen,
which must stay shared. The copy of a displaced value takes over its hazards. The original is hidden if
`hides`. Otherwise it is a constant, and both are frozen.
"""
function isolate!(hazards::Hazards, @nospecialize(actives::Tuple), is_copied::Bool, kept::Vector{Any}, hides::Bool)
    is_copied || !isempty(hazards.displaced) || return actives
    objects = Any[route.object for route in hazards.routes if route.kind == :active]
    displaced = Any[route.object for route in hazards.routes if !isdisjoint(route.arguments, hazards.displaced)]
    copies = IdDict{Any,Any}(x => x for x in (is_copied ? Any[kept; hazards.frozen] : objects))
    frozen = is_copied && hides ? filter(x -> haskey(copies, x), displaced) : displaced
    foreach(x -> delete!(copies, x), displaced)
    isolated = map_floats(identity, actives, copies)
    append!(hazards.frozen, (copies[x] for x in frozen))
    append!(hides ? hazards.hidden : hazards.frozen, displaced)
    return isolated
end

checks_for(hazards::Hazards) = !isempty(hazards.hidden) ? ALL_ACCESSES : !isempty(hazards.frozen) ? WRITES : NO_ACCESSES
