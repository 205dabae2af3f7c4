# Julia's compiler must itself be compiled for a new interpreter, and it must then infer the parts of `LinearAlgebra` that
# most models use. Each takes some seconds. This has that done once, with the package.

"Calls much of what a likelihood would."
function sample_model(x::Vector{Float64}, A::Matrix{Float64}, Y::Matrix{Float64})
    n = size(A, 2)
    B, total = reshape(x[1:n^2], n, n) - Matrix(1.0LinearAlgebra.I, n, n), sum(i -> x[i]^2, eachindex(x))
    F = LinearAlgebra.cholesky(LinearAlgebra.Symmetric(B * A * B' + B' * B + x[end] * LinearAlgebra.I + LinearAlgebra.I))
    for y in eachcol(Y)
        residual = y - (F \ (A * B))' * (A * zeros(n) + A' * x)
        total += LinearAlgebra.dot(residual, F \ residual) + LinearAlgebra.logdet(F) + sum(abs2, residual - x)
    end
    return total + sum(exp.(A \ x)) + sum((F \ A)' * A * B) + LinearAlgebra.norm(x)
end

let
    arguments = (ones(1), Const(ones(1, 1)), Const(ones(1, 1)))
    _, call, actives = prepare(Val(:seeded), sample_model, arguments)
    boxes = result_box(call, actives), Box(call), Box(actives)
    if is_precompiling()
        emitted = emit(signature_of(boxes))
        request_module(emitted, Request(:reverse, 1, false, false, NO_ACCESSES))
        precompile(typeof((gradient, Reverse, sample_model, arguments...)))
        precompile(typeof((hessian, sample_model, arguments...)))
        precompile(typeof((hessian_in_chunks, call, actives, Val(1))))
        target = Target{Tuple{Known{copy},Given{Vector{Int},1,false}},false}
        request_module(emit(Tuple{typeof(run_target),target,Ptr{Cvoid}}, true), PartRequest((-1,), false, NO_ACCESSES))
        precompile(derivative, (DataType, Request))
        precompile(derivative, (DataType, PartRequest))
        precompile(dispatch, (Monitor, Words))
        precompile(run_dispatch, (Dispatch, Monitor))
        precompile(globals_of_parts, (Any, Vector{Any}))
        precompile(Toolchain, ())
        # These make dynamic calls.
        run_or_throw(`true`)
        bindings_assembly(emitted.ir.objects)
        precompile(inspect, (Monitor, Sight, Ptr{Ptr{Cvoid}}, Int32))
        precompile(review, (Monitor, Ptr{Cvoid}))
        precompile(MethodIndex, (UInt,))
        precompile(search_names, (MethodIndex, Any))
        precompile(rewind!, (Snapshot,))
        precompile(Snapshot, (Vector{Any},))
        hazards = find_hazards(actives, map(make_zero, actives), call.parts, Any[], true)
        Monitor(Series(), hazards, actives)
        precompile(find_hazards, (Routes, Vector{Any}, Vector{Any}))
        precompile(isolate!, (Hazards, Tuple, Bool, Vector{Any}, Bool))
        infer_in_this_world()
    end
end
