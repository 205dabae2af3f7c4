# Julia builds a range of floats from fractions near them, which have no derivative.

attach(value::Base.TwicePrecision, source::Number) = Base.TwicePrecision(attach(value.hi, source), value.lo)

range_type(::Type{T}) where {T<:Union{Float16,Float32}} = StepRangeLen{T,Float64,Float64,Int}
range_type(::Type{Float64}) = StepRangeLen{Float64,Base.TwicePrecision{Float64},Base.TwicePrecision{Float64},Int}

"Julia's own range `make(arguments...)`, with the derivatives of `start` and `step`."
function attach_range(make::F, start::T, step::T, arguments...) where {F,T}
    r = observe(make, arguments...)::range_type(T)
    return typeof(r)(attach(r.ref, start + (r.offset - 1) * step), attach(r.step, step), r.len, r.offset)
end

@overlay Base.:(:)(start::T, step::T, stop::T) where {T<:AnyFloat} = attach_range(:, start, step, start, step, stop)
@overlay Base.range_start_step_length(start::T, step::T, n::Int) where {T<:AnyFloat} =
    attach_range(Base.range_start_step_length, start, step, start, step, n)
@overlay Base.range_start_stop_length(start::T, stop::T, n::Int) where {T<:AnyFloat} =
    attach_range(Base.range_start_stop_length, start, (stop - start) / max(n - 1, 1), start, stop, n)
@overlay Base.rat(::AnyFloat) = (0, 0)
# The low part of a number is what this leaves, and so takes the whole derivative.
@overlay Base.truncbits(x::T, bits::Integer) where {T<:AnyFloat} = observe(Base.truncbits, x, bits)::T

# Where a product or a quotient is 0, Julia gives it to both parts, which would double its derivative.
for f in (:*, :/)
    @eval @overlay function Base.$f(x::Base.TwicePrecision{Float64}, y::Union{Float64,Base.TwicePrecision{Float64}})
        value, source = original($f, ignore_derivatives(x), ignore_derivatives(y)), $f(Float64(x), Float64(y))
        return isfinite(source) ? attach(value, source) : value
    end
end
