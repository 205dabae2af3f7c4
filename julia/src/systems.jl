# The plugin's linear systems, which give derivatives to a solution that Julia itself has found.
#
# Let A be the Jacobian of a residual r by the unknowns x, as a constant. The step x -= inv(A) r(x) has no effect
# on the value, and makes one more order of derivatives right each time. `lib/Handlers/Implicit/` has its rule, and
# `runtime/implicit/` solves by A, for which it comes back here.

"""
A matrix that is known by its products. It has `multiply!(y, A, x, is_transposed)`, which must serve until the
derivative ends.
"""
abstract type Products end
function multiply! end

"A matrix that is known by its inverse. It has `divide!(A, b, is_transposed)`, which must serve as long."
abstract type Factors end
function divide! end

"The `ligase_detail_equation` of `include/ligase/equation.h`, and then what its addresses lead to."
mutable struct SystemDescription
    const caller::Ptr{UInt8}
    const n::Csize_t
    const x::Ptr{Float64}
    const r::Ptr{Float64}
    const tolerance::Float64
    const f::Ptr{Cvoid}
    data::Ptr{Cvoid}
    const product::Ptr{Cvoid}
    const record::Ptr{Cvoid}
    const factor::Ptr{Cvoid}
    const solve::Ptr{Cvoid}
    const release::Ptr{Cvoid}
    const transposed_product::Ptr{Cvoid}
    const matrix::Union{Products,Factors}
    const kept::Tuple{String,Vector{Float64},Vector{Float64}}
end

"Up to this order the runtime forms a matrix at once, and asks for no product later."
const LARGEST_DIRECT = 100

vector_at(address::Ptr{Float64}, system::SystemDescription) = unsafe_wrap(Array, address, Int(system.n))

serve_product(system::SystemDescription, from::Ptr{Float64}, to::Ptr{Float64}, is_transposed::Bool) =
    (multiply!(vector_at(to, system), system.matrix, vector_at(from, system), is_transposed); nothing)
serve_forward(::Ptr{Cvoid}, system::SystemDescription, ::Ptr{Float64}, dx::Ptr{Float64}, ::Ptr{Float64}, dr::Ptr{Float64}) =
    serve_product(system, dx, dr, false)
serve_transposed(::Ptr{Cvoid}, system::SystemDescription, ::Ptr{Float64}, dx::Ptr{Float64}, ::Ptr{Float64}, dr::Ptr{Float64}) =
    serve_product(system, dx, dr, true)

# The description has its factors already, and the collector releases them.
serve_factor(data::Ptr{Cvoid}, ::Ptr{Float64}) = data
serve_release(::Ptr{Cvoid}) = nothing
serve_solve(system::SystemDescription, is_transposed::Cint, ::Csize_t, b::Ptr{Float64}) =
    (divide!(system.matrix, vector_at(b, system), is_transposed != 0); Cint(0))

"The members of a description from `product` to `transposed_product`."
callbacks(::Products) =
    (@cfunction(serve_forward, Cvoid, (Ptr{Cvoid}, Ref{SystemDescription}, Ptr{Float64}, Ptr{Float64}, Ptr{Float64}, Ptr{Float64})),
     C_NULL, C_NULL, C_NULL, C_NULL,
     @cfunction(serve_transposed, Cvoid, (Ptr{Cvoid}, Ref{SystemDescription}, Ptr{Float64}, Ptr{Float64}, Ptr{Float64}, Ptr{Float64})))
callbacks(::Factors) =
    (C_NULL, C_NULL, @cfunction(serve_factor, Ptr{Cvoid}, (Ptr{Cvoid}, Ptr{Float64})),
     @cfunction(serve_solve, Cint, (Ref{SystemDescription}, Cint, Csize_t, Ptr{Float64})), @cfunction(serve_release, Cvoid, (Ptr{Cvoid},)), C_NULL)

"""
What the runtime is told of a `matrix`, for a solution `x` with the residual `r`. It stops the derivative if Newton's
correction is beyond the `tolerance`. `caller` starts its messages.
"""
function describe_system(monitor::Monitor, matrix::Union{Products,Factors}, caller::String, x::Vector{Float64}, r::Vector{Float64},
                         tolerance::Float64)
    system = SystemDescription(pointer(caller), length(x), pointer(x), pointer(r), tolerance, C_NULL, C_NULL, callbacks(matrix)...,
                               matrix, (caller, x, r))
    system.data = pointer_from_objref(system)
    push!(monitor.systems, system)
    return system
end

## In differentiated code

"The flag of a step that leaves values as they are."
const DERIVATIVE_ONLY = 2

"""
Gives the constant solution `x` the derivatives that keep `residual(x)` at zero, in so many steps. Julia runs
`describe(monitor, x, r)`, which returns a `SystemDescription`.
"""
function newton_steps!(x::Vector{Float64}, residual::R, describe::D, steps::Int=derivative_order()) where {R,D}
    isempty(x) && return x
    system = C_NULL
    for step in 1:steps
        r = residual(x)::Vector{Float64}
        if step == 1
            # The plugin would take all memory from outside for active, if Julia could redirect these arrays.
            description = observe_throwing(describe, current_monitor(), map(detach, x), map(detach, r))::SystemDescription
            system = ccall("extern __ligase_implicit_open", llvmcall, Ptr{Cvoid}, (Ptr{Cvoid}, Int), description.data, 0)
        end
        GC.@preserve r x ccall("extern __ligase_implicit_solve", llvmcall, Cvoid, (Ptr{Cvoid}, Int, Int, Ptr{Float64}, Ptr{Float64}),
                               system, DERIVATIVE_ONLY, length(x), r, x)
    end
    ccall("extern __ligase_implicit_close", llvmcall, Cvoid, (Ptr{Cvoid},), system)
    return x
end
