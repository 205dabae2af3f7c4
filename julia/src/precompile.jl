# Julia's compiler must itself be compiled for a new interpreter, which takes some seconds. This
# has that done once, with the package.

let
    example(A::Matrix{Float64}, x::Vector{Float64}) = sum(exp.(A \ x)) + sum(i -> x[i]^2, eachindex(x))
    _, call, actives = prepare(Val(:seeded), example, (ones(1, 1), ones(1)))
    boxes = result_box(call, actives), Box(call), Box(actives)
    if is_precompiling()
        request_module(emit(signature_of(boxes)), Request(:reverse, 1, false, NO_ACCESSES))
        target = Target{Tuple{Known{copy},Given{Vector{Int},1,false}},false}
        request_module(emit(Tuple{typeof(run_target),target,Ptr{Cvoid}}, true), PartRequest((-1,), false, NO_ACCESSES))
        precompile(derivative, (DataType, Request))
        precompile(derivative, (DataType, PartRequest))
        precompile(dispatch, (Monitor, Words))
        precompile(run_dispatch, (Dispatch, Monitor))
        precompile(globals_of_parts, (Any, Vector{Any}))
        precompile(Toolchain, ())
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
