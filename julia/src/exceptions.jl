# Exceptions in differentiated code.
#
# `lib/Julia/Exceptions.cpp` takes what that code throws to its handlers. What Julia throws, in an
# observed call for one, passes them all.

"Whether the function would catch `e` in a plain call."
is_catchable(monitor::Monitor, @nospecialize(e)) = monitor.open_tries > 0 && !(e isa Union{DifferentiationError,InterruptException})

struct Thrown
    exception::Any
end

function attempt(monitor::Monitor, f::F, arguments::Vararg{Any,N}) where {F,N}
    try
        return f(arguments...)
    catch e
        return is_catchable(monitor, e) ? Thrown(e) : rethrow()
    end
end

@inline rethrow_if_thrown(@nospecialize(result)) = result isa Thrown ? throw(result.exception) : result

"`observe`, for a call whose exception the function may catch."
@inline observe_throwing(f::Any, arguments...) = rethrow_if_thrown(observe(attempt, current_monitor(), f, arguments...))

# No handler may swallow a refusal, so Julia throws it as soon as it is made.
refuse(@nospecialize(message)) = throw(DifferentiationError(message))
@overlay @noinline DifferentiationError(message::AbstractString) = observe(refuse, message)::Union{}
@overlay unsupported(x::Any) = throw(DifferentiationError(lazy"a $(typeof(x)) cannot have a derivative; convert it to Float64 or Float32"))

@overlay @inline Base.rethrow() = throw(ccall("extern ligase_caught", llvmcall, Any, ()))
@overlay @inline Base.rethrow(e::Any) = throw(e)
@overlay Base.current_exceptions(arguments...; keywords...) =
    throw(DifferentiationError("differentiated code keeps no stack of exceptions; name the exception, as in catch e"))
