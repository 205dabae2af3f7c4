# A derivative for each signature, compiled once and again when its code changes.

"What is asked of the plugin."
struct Request
    kind::Symbol # :forward, :reverse, or :second for forward over reverse.
    width::Int
    is_strong_zero::Bool
    "Whether its tangents are sets of bits, which tell what depends on what."
    has_sets::Bool
    checks::Checks
end

"A derivative keeps a tape of up to this many bytes for its next call."
const KEPT_TAPE = 2^26

"""
The text of `ligase_request`, which differentiates `root(result, constants, actives)`. It is given
an array of those three boxes, and then of shadows:

| Kind | Shadows |
| --- | --- |
| forward | The result's in each lane, then the actives' in each |
| reverse | The actives' in each lane |
| second | The gradient, then the direction in each lane, then the gradient's tangent in each |

If it `has_sets`, the address of their number of bits comes last.

The constants come through a call, so that the plugin takes them for memory from outside. That
gets a shadow if active values are stored there, as in a closure's scratch array. But such memory may
not be an active argument too, so a derivative that checks its accesses gets them as they are.
It shows them to the guards, which ask about all memory from outside.
"""
function request_ir((; kind, width, is_strong_zero, has_sets, checks)::Request, root::String, is_open::Bool)
    count = 0
    next(n::Int=1) = join(("ptr %argument$(count += 1)" for _ in 1:n), ", ")
    constant(value::String) = "metadata !\"enzyme_const\", $value"
    duplicated(value::String) = "metadata !\"enzyme_dup\", $value, $(next(width))"
    result, constants, actives = next(), constant(next()), next()
    entry, target, operands =
        kind == :forward ? ("fwddiff", "root", [duplicated(result), constants, duplicated(actives)]) :
        kind == :reverse ? ("autodiff", "root", [constant(result), constants, duplicated(actives)]) :
        let gradient = next()
            ("fwddiff", "gradient", [constant(result), constants, duplicated(actives), duplicated(gradient)])
        end
    is_strong_zero && pushfirst!(operands, "metadata !\"enzyme_strong_zero\"")
    has_sets && pushfirst!(operands, "metadata !\"enzyme_dependences\", $(next())")
    loads = ("  %slot$i = getelementptr ptr, ptr %arguments, i64 $(i - 1)\n  %argument$i = load ptr, ptr %slot$i\n"
             for i in 1:count)
    return """
        declare double @$root(ptr, ptr, ptr)
        declare void @__enzyme_autodiff(...)
        declare void @__enzyme_fwddiff(...)
        declare i64 @__ligase_tape_peak()
        declare void @__ligase_release_tape()
        declare void @ligase_deliver_double(ptr, double) memory(inaccessiblemem: write) nounwind willreturn "enzyme_inactive"
        declare void @ligase_deliver_float(ptr, float) memory(inaccessiblemem: write) nounwind willreturn "enzyme_inactive"
        define internal double @ligase_root(ptr %result, ptr %constants, ptr %actives) {
          %outside = call ptr @ligase_outside(ptr %constants)
          $(checks == NO_ACCESSES ? "" : "store ptr %constants, ptr @ligase_some_constants")
          $(is_open ? "call void @ligase_call_part(ptr null)" : "")
          %value = call double @$root(ptr %result, ptr $(checks == NO_ACCESSES ? "%outside" : "%constants"), ptr %actives)
          ret double %value
        }
        define internal void @ligase_gradient(ptr %result, ptr %constants, ptr %actives, ptr %gradient) {
          call void (...) @__enzyme_autodiff(ptr @ligase_root, $(constant("ptr %result")), $(constant("ptr %constants")), ptr %actives, ptr %gradient)
          ret void
        }
        define void @ligase_request(ptr %arguments) {
        $(join(loads))  call void (...) @__enzyme_$entry(ptr @ligase_$target, metadata !"enzyme_width", i64 $width, $(join(operands, ", ")))
          %peak = call i64 @__ligase_tape_peak()
          %is_large = icmp ugt i64 %peak, $KEPT_TAPE
          br i1 %is_large, label %release, label %done
        release:
          call void @__ligase_release_tape()
          br label %done
        done:
          ret void
        }
        """
end

"What is asked for the target of a dynamic call."
struct PartRequest
    "For each order of differentiation, from the outermost: how many lanes it has, negated for reverse mode."
    lanes::Tuple{Vararg{Int}}
    is_strong_zero::Bool
    checks::Checks
end

const AnyRequest = Union{Request,PartRequest}

"""
The text of `ligase_request`, which takes a ticket and runs a sweep of `root(record)`. Each order differentiates the function
of the next, whose ticket is its operand. Other parts run when any of them has returned.
"""
function request_ir((; lanes, is_strong_zero)::PartRequest, root::String, ::Bool)
    load(name::String, word::Int) = "  %for_$name = getelementptr ptr, ptr %ticket, i64 $(word - 1)\n  %$name = load ptr, ptr %for_$name\n"
    function order_ir(k::Int)
        width, entry = abs(lanes[k]), lanes[k] > 0 ? "fwddiff" : "autodiff"
        marker = k == 1 && is_strong_zero ? "metadata !\"enzyme_strong_zero\", " : ""
        shadows = join(("ptr %shadow$lane" for lane in 1:width), ", ")
        return """
            define internal void @ligase_order$(k - 1)(ptr %ticket) {
            $(load("operand", Int(TICKET_OPERAND)))$(join(load("shadow$lane", Int(TICKET_SHADOWS) + lane - 1) for lane in 1:width))
              call void (...) @__enzyme_$entry(ptr @ligase_order$k, $(marker)metadata !"enzyme_width", i64 $width,
                metadata !"ligase_part", ptr %ticket, metadata !"enzyme_dup", ptr %operand, $shadows)
              $(k > 1 ? "call void @ligase_call_part(ptr null)" : "")
              ret void
            }
            """
    end
    return """
        declare void @$root(ptr)
        declare void @__enzyme_autodiff(...)
        declare void @__enzyme_fwddiff(...)
        define internal void @ligase_order$(length(lanes))(ptr %record) {
          call void @$root(ptr %record)
          call void @ligase_call_part(ptr null)
          ret void
        }
        $(join(map(order_ir, eachindex(lanes))))
        define void @ligase_request(ptr %ticket) {
          call void @ligase_order0(ptr %ticket)
          ret void
        }
        """
end

struct Derivative
    code::CodeInstance
    "That of the overlays."
    generation::Int
    "Keeps alive what the library refers to."
    objects::Vector{Any}
    globals::Vector{Any}
    "Its dynamic calls may reach active data, and are differentiated."
    is_open::Bool
    casts_bits::Bool
    call::Ptr{Cvoid}
    finish::Ptr{Cvoid}
    unwind::Ptr{Cvoid}
    "What runs it if it is a part."
    enter::Ptr{Cvoid}
end

request_module(emitted::Emitted, request::AnyRequest) =
    describe_module(emitted, request_ir(request, first(emitted.ir.functions), emitted.is_open), request.checks)

"The head of the list of notes that derivatives have printed, which `host.c` shares among them."
const note_list = OncePerProcess{Ptr{Ptr{Cvoid}}}(() -> Ptr{Ptr{Cvoid}}(Libc.calloc(1, sizeof(Ptr{Cvoid}))))

"The `ligase_own_thread` of the first open derivative, which serves them all."
const open_thread = OncePerProcess{Base.RefValue{Ptr{Cvoid}}}(() -> Ref(C_NULL))

function Derivative(emitted::Emitted, compiled::CompiledModule)
    library = link(compiled, bindings_assembly(emitted.ir.objects))
    thread = Libdl.dlsym(library, :ligase_own_thread)
    emitted.is_open && open_thread()[] == C_NULL && (open_thread()[] = thread)
    functions = (callbacks()..., emitted.is_open ? open_thread()[] : thread)
    unsafe_store!(Ptr{typeof(functions)}(Libdl.dlsym(library, :ligase_julia)), functions)
    unsafe_store!(Ptr{Ptr{Cvoid}}(Libdl.dlsym(library, :ligase_all_notes)), note_list())
    return Derivative(emitted.root, emitted.generation, emitted.ir.objects.list, emitted.globals, emitted.is_open, emitted.casts_bits,
                      Libdl.dlsym.(library, (:ligase_call, :ligase_finish, :ligase_unwind, :ligase_enter))...)
end

"Whether the plugin has left a trap for active data at a dynamic call."
traps_dynamic_call(compiled::CompiledModule) = occursin("'ligase_assume_constant_dynamic'", String(copy(compiled.code)))

"Whether the function's very value comes from a dynamic call, as far as inference tells."
ends_dynamically(@nospecialize(signature::Type), emitted::Emitted) =
    fieldtype(signature, 2) === Result{Any} && "ijl_apply_generic" in emitted.ir.functions

"""
An open derivative takes all memory from outside for active. So one is made only if the guards of a closed one could
refuse, or are all but sure to.
"""
function compile(@nospecialize(signature::Type{<:Tuple}), request::AnyRequest)
    if request isa Request
        closed = emit(signature)
        if !ends_dynamically(signature, closed)
            compiled = CompiledModule(request_module(closed, request)...)
            traps_dynamic_call(compiled) || return Derivative(closed, compiled)
        end
    end
    emitted = emit(signature, true)
    return Derivative(emitted, CompiledModule(request_module(emitted, request)...))
end

"Each signature's derivatives. One that is out of date stays, since older code may still call it."
const DERIVATIVES = Base.Lockable(IdDict{Type,Vector{Pair{AnyRequest,Derivative}}}())
const COMPILING = ReentrantLock()

function cached(@nospecialize(signature::Type), request::AnyRequest)
    generation = overlay_generation()
    @lock DERIVATIVES for (asked, known) in Iterators.reverse(get(DERIVATIVES[], signature, ()))
        asked == request && is_current(known.code) && known.generation == generation && return known
    end
    return nothing
end

function derivative(@nospecialize(signature::Type{<:Tuple}), request::AnyRequest)
    return @something cached(signature, request) @lock COMPILING @something cached(signature, request) begin
        # Running clang starts tasks, which would change what the function's own tasks draw.
        generator = task_generator()
        compiled = compile(signature, request)
        set_task_generator!(generator)
        @lock DERIVATIVES push!(get!(Vector{Pair{AnyRequest,Derivative}}, DERIVATIVES[], signature), request => compiled)
        compiled
    end
end

"The bytes of IR from which a second derivative in several lanes takes tens of seconds to compile."
const LARGE_MODULE = 300_000

const ARE_LARGE = Base.Lockable(IdDict{Type,Bool}())

"Whether a function is long, or brings in the plugin's linear algebra. A stale answer costs only time."
function is_large(@nospecialize(signature::Type{<:Tuple}))
    known = @lock ARE_LARGE get(ARE_LARGE[], signature, nothing)
    known === nothing || return known
    (; ir, lookups) = @lock COMPILING emit(signature)
    return @lock ARE_LARGE ARE_LARGE[][signature] = sizeof(ir.text) > LARGE_MODULE || any(is_linear_algebra ∘ first, lookups)
end
