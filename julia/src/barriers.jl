# Overlays whose helpers only differentiated code can run.
#
# If Julia cannot infer the types of an overlay's arguments, its helpers become dynamic calls. Julia itself runs those that
# reach nothing active. So such an overlay first makes one dynamic call, which Julia can run too.

"Calls `plain` if Julia runs it, and `in_sight` in differentiated code."
choose(plain::P, ::S) where {P,S} = plain()
@overlay choose(::P, in_sight::S) where {P,S} = in_sight()

# Inference does not enter a generated function whose generator reads a type that is not concrete.
@generated with_known_types(plain::P, in_sight::S) where {P,S} = :(choose(plain::$plain, in_sight::$in_sight))

"How a parameter, or a list of keywords, is passed on."
forwarded(x::Any) = Meta.isexpr(x, :parameters) ? Expr(:parameters, map(forwarded, x.args)...) : passed(Meta.isexpr(x, :kw) ? x.args[1] : x)

"`@overlay`, for a body that is compiled only where the types of all the arguments are known. Each needs a name."
macro typed_overlay(definition::Expr)
    signature, body = definition.args
    call = signature
    while Meta.isexpr(call, :where)
        call = call.args[1]
    end
    plain = Expr(:call, call.args[1], map(forwarded, call.args[2:end])...)
    typed = Expr(:function, signature, Expr(:block, __source__, :($with_known_types(() -> $plain, () -> $body))))
    return esc(Expr(:macrocall, GlobalRef(Base.Experimental, Symbol("@overlay")), __source__, GlobalRef(Ligase, :OVERLAYS), typed))
end
