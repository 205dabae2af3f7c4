# A derivative for each signature, compiled once and again when its code changes.

"What is asked of the plugin."
struct Request
    kind::Symbol # :forward, :reverse, or :second for forward over reverse.
    width::Int
    is_strong_zero::Bool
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

The constants come through a call, so that the plugin takes them for memory from outside. That
gets a shadow if active values are stored there, as in a closure's scratch array. But such memory may
not be an active argument too, so a derivative that checks its accesses gets them as they are.
It shows them to the guards, which ask about all memory from outside.
"""
function request_ir((; kind, width, is_strong_zero, checks)::Request, root::String)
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
    loads = ("  %slot$i = getelementptr ptr, ptr %arguments, i64 $(i - 1)\n  %argument$i = load ptr, ptr %slot$i\n"
             for i in 1:count)
    return """
        declare double @$root(ptr, ptr, ptr)
        declare void @__enzyme_autodiff(...)
        declare void @__enzyme_fwddiff(...)
        declare i64 @__ligase_tape_peak()
        declare void @__ligase_release_tape()
        declare ptr @ligase_outside(ptr) $PURE "enzyme_inactive"
        declare double @ligase_detach(double) $PURE "enzyme_inactive"
        declare void @ligase_deliver_double(ptr, double) memory(inaccessiblemem: write) nounwind willreturn "enzyme_inactive"
        declare void @ligase_deliver_float(ptr, float) memory(inaccessiblemem: write) nounwind willreturn "enzyme_inactive"
        define internal double @ligase_root(ptr %result, ptr %constants, ptr %actives) {
          %outside = call ptr @ligase_outside(ptr %constants)
          $(checks == NO_ACCESSES ? "" : "store ptr %constants, ptr @ligase_some_constants")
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

struct Derivative
    code::CodeInstance
    "That of the overlays."
    generation::Int
    "Keeps alive what the library refers to."
    constants::Dict{UInt,Any}
    globals::Vector{Any}
    call::Ptr{Cvoid}
    finish::Ptr{Cvoid}
    unwind::Ptr{Cvoid}
end

function request_module(emitted::Emitted, request::Request)
    root = symbol_of(emitted, evaluate)
    return describe_module(emitted, root, request_ir(request, root), request.checks)
end

"The head of the list of notes that derivatives have printed, which `host.c` shares among them."
const note_list = OncePerProcess{Ptr{Ptr{Cvoid}}}(() -> Ptr{Ptr{Cvoid}}(Libc.calloc(1, sizeof(Ptr{Cvoid}))))

function compile(@nospecialize(signature::Type{<:Tuple}), request::Request)
    emitted = emit(signature)
    library = build(request_module(emitted, request)...)
    unsafe_store!(Ptr{NTuple{4,Ptr{Cvoid}}}(Libdl.dlsym(library, :ligase_julia)), callbacks())
    unsafe_store!(Ptr{Ptr{Cvoid}}(Libdl.dlsym(library, :ligase_all_notes)), note_list())
    return Derivative(emitted.root, emitted.generation, emitted.constants, emitted.globals,
                      Libdl.dlsym.(library, (:ligase_call, :ligase_finish, :ligase_unwind))...)
end

"Each signature's derivatives. One that is out of date stays, since older code may still call it."
const DERIVATIVES = Base.Lockable(IdDict{Type,Vector{Pair{Request,Derivative}}}())
const COMPILING = ReentrantLock()

function cached(@nospecialize(signature::Type), request::Request)
    generation = overlay_generation()
    @lock DERIVATIVES for (asked, known) in Iterators.reverse(get(DERIVATIVES[], signature, ()))
        asked == request && is_current(known.code) && known.generation == generation && return known
    end
    return nothing
end

function derivative(@nospecialize(signature::Type{<:Tuple}), request::Request)
    return @something cached(signature, request) @lock COMPILING @something cached(signature, request) begin
        # Running clang starts tasks, which would change what the function's own tasks draw.
        generator = task_generator()
        compiled = compile(signature, request)
        set_task_generator!(generator)
        @lock DERIVATIVES push!(get!(Vector{Pair{Request,Derivative}}, DERIVATIVES[], signature), request => compiled)
        compiled
    end
end
