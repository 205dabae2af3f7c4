# Julia's compiler must itself be compiled for a new interpreter, which takes some seconds. This
# has that done once, with the package.

let
    example(A::Matrix{Float64}, x::Vector{Float64}) = sum(exp.(A \ x)) + sum(i -> x[i]^2, eachindex(x))
    _, call, actives = prepare(Val(:seeded), example, (ones(1, 1), ones(1)))
    boxes = result_box(call, actives), Box(call), Box(actives)
    if is_precompiling()
        sprint(print, first(request_module(emit(signature_of(boxes)), Request(:reverse, 1))))
        precompile(derivative, (DataType, Request))
        precompile(Toolchain, ())
        infer_in_this_world()
    end
end
