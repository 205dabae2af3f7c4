#include "Library/Calls.h"
#include "Library/Entries.h"
#include "Support/Options.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace ligase;
using Effect = KnownFunction::Effect;

namespace {

constexpr std::nullopt_t None = std::nullopt;

struct Group {
  KnownFunction Meaning;
  /// Separated by spaces. A final * makes a name a prefix.
  StringLiteral Names;
};

constexpr KnownFunction allocates(uint8_t Size, std::optional<uint8_t> Count,
                                  std::optional<uint8_t> Alignment) {
  return {Effect::Allocates, Size, Count, Alignment, None, None};
}

constexpr KnownFunction does(Effect Kind, std::optional<uint8_t> Returns = None,
                             std::optional<uint8_t> Repoints = None) {
  return {Kind, None, None, None, Returns, Repoints};
}

constexpr KnownFunction synchronizes(Effect Kind, bool Releases, bool Acquires) {
  return {Kind, None, None, None, None, None, 0, Releases, Acquires};
}

// The first group that names a function decides.
constexpr Group Groups[] = {
    {allocates(0, None, None), "malloc valloc _Znwm _Znam _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t"},
    {allocates(1, 0, None), "calloc"},
    {allocates(1, None, 0), "aligned_alloc memalign"},
    {allocates(0, None, 1), "_ZnwmSt11align_val_t* _ZnamSt11align_val_t*"},
    {does(Effect::Frees), "free _ZdlPv* _ZdaPv*"},

    // The C library.
    {does(Effect::Observes),
     "printf fprintf dprintf vprintf vfprintf puts fputs putchar putc fputc fwrite write perror "
     "__printf_chk __fprintf_chk __vprintf_chk __vfprintf_chk fflush fopen fopen64 fclose feof "
     "ferror fileno fseek ftell rewind getc fgetc getchar ungetc remove syslog "
     "rand srand random srandom drand48 lrand48 mrand48 srand48 clock sleep usleep "
     "abort exit _exit atexit __assert_fail __stack_chk_fail "
     "pthread_self fetestexcept feclearexcept openblas_set_num_threads"},
    {does(Effect::Queries),
     "strlen strnlen strcmp strncmp strcasecmp strncasecmp strspn strcspn memcmp bcmp strerror "
     "atoi atol atoll atof toupper tolower isalpha isalnum isdigit isspace isupper islower "
     "__ctype_b_loc __ctype_toupper_loc __ctype_tolower_loc __errno_location getenv "
     "abs labs llabs div ldiv difftime getpid sysconf malloc_usable_size nan nanf nanl "
     "__ubsan_handle_* fegetround openblas_get_num_threads"},
    {does(Effect::Queries, 0), "strchr strrchr strstr strpbrk memchr"},
    {does(Effect::Inert, 0), "strcpy strncpy strcat strncat stpcpy fgets __strcpy_chk"},
    {does(Effect::Inert),
     "sprintf snprintf vsprintf vsnprintf __sprintf_chk __snprintf_chk __vsnprintf_chk strdup "
     "strndup strtok strtod strtof strtold strtol strtoul strtoll strtoull __isoc23_strto* time "
     "clock_gettime gettimeofday strftime localtime rand_r erand48"},

    // Threads. Fortran's names for OpenMP's functions may end in an underscore.
    {synchronizes(Effect::Observes, true, true), "__kmpc_barrier __kmpc_flush"},
    {synchronizes(Effect::Observes, true, false),
     "__kmpc_end_critical __kmpc_end_ordered __kmpc_atomic_end omp_unset_* pthread_mutex_unlock"},
    {synchronizes(Effect::Observes, false, true),
     "__kmpc_critical* __kmpc_ordered __kmpc_atomic_start omp_set_lock* omp_set_nest_lock* "
     "omp_test_* pthread_mutex_lock pthread_mutex_trylock"},
    {synchronizes(Effect::Queries, true, false), "__cxa_guard_release"},
    {synchronizes(Effect::Queries, false, true), "__cxa_guard_acquire"},
    {does(Effect::Observes),
     "omp_get_wtime* omp_set_num_threads* omp_set_dynamic* omp_set_schedule* omp_set_nested* "
     "omp_set_max_active_levels* __kmpc_push_num_threads* __kmpc_push_proc_bind "
     "__kmpc_serialized_parallel __kmpc_end_serialized_parallel __kmpc_single __kmpc_end_single "
     "__kmpc_master __kmpc_end_master __kmpc_masked __kmpc_end_masked __kmpc_for_static_fini "
     "__kmpc_dispatch_init_* __kmpc_dispatch_fini_* __kmpc_dispatch_deinit"},
    {does(Effect::Inert),
     "__kmpc_for_static_init_* __kmpc_dispatch_next_* omp_get_schedule* omp_init_lock* "
     "omp_init_nest_lock* omp_destroy_lock* omp_destroy_nest_lock*"},
    {does(Effect::Queries),
     "__kmpc_global_thread_num __kmpc_threadprivate_cached omp_get_* omp_in_*"},

    // The C++ runtime and libstdc++.
    {does(Effect::Queries, 0), "__dynamic_cast"},
    {does(Effect::Queries), "__cxa_guard_* __cxa_atexit _ZSt11_Hash_bytes* _ZNKSt9type_info*"},
    {does(Effect::Observes, 0), "_ZNSo* _ZStlsI* _ZSt16__ostream_insert* _ZSt4endl* _ZSt5flush*"},
    {does(Effect::Observes),
     "__cxa_thread_atexit __cxa_allocate_exception "
     "__cxa_free_exception __cxa_throw __cxa_rethrow __cxa_begin_catch __cxa_end_catch "
     "__cxa_get_exception_ptr __cxa_pure_virtual __cxa_bad_* __cxa_throw_bad_array_new_length "
     "_ZSt9terminatev _ZNSt6chrono* _ZNKSt5ctypeIcE* _ZSt9use_facet* "
     "_ZNKSt8__detail20_Prime_rehash_policy* _ZNKSt7__cxx1112basic_stringI* _ZNKSt9basic_ios* "
     "_ZNSt19_Sp_make_shared_tag* _ZNSt13random_device*"},
    {does(Effect::Inert, 0, 0),
     "_ZN9__gnu_cxx12__to_xstring* "
     "_ZNSt7__cxx1112basic_stringI* _ZNKSt7__cxx1119basic_ostringstream* "
     "_ZNKSt7__cxx1118basic_stringstream* _ZNKSt7__cxx1115basic_stringbuf*"},
    {does(Effect::Inert),
     "_ZNSaIcE* _ZNSt7__cxx1119basic_istringstream* _ZNSt14basic_ifstream* _ZSt7getline*  "
     "_ZNSt8ios_base* _ZNSt9basic_ios* _ZNSt6locale* _ZNSt15basic_streambuf* "
     "_ZNSt7__cxx1119basic_ostringstream* _ZNSt7__cxx1118basic_stringstream* "
     "_ZNSt7__cxx1115basic_stringbuf* _ZNSt14basic_ofstream* _ZNSt13basic_filebuf* "
     "_ZNSt12__basic_file* _ZNSt9exception* _ZNSt13runtime_error* _ZNKSt13runtime_error* "
     "_ZNSt11logic_error* _ZNKSt11logic_error* _ZNSt12domain_error* _ZNSt16invalid_argument* "
     "_ZNSt12out_of_range* _ZNSt12length_error* _ZNSt11range_error* _ZNSt14overflow_error* "
     "_ZNSt15underflow_error* _ZNSt9bad_alloc*"},

    // Flang's runtime.
    {does(Effect::Observes),
     "_FortranAioBeginExternal* _FortranAioOutput* _FortranAioEndIoStatement _FortranAioSet* "
     "_FortranAioEnableHandlers _FortranAioBeginFlush _FortranAStopStatement* "
     "_FortranAReportFatalUserError _FortranACpuTime _FortranASystemClock*"},
    {does(Effect::Queries),
     "_FortranAIsContiguous* _FortranASize* _FortranALboundDim "
     "_FortranAClassIs _FortranASameTypeAs _FortranAExtendsTypeOf _FortranACharacterCompare* "
     "_FortranAPointerIsAssociated* "
     "_FortranAAll _FortranAAny _FortranACount _FortranASumInteger* _FortranAProductInteger* "
     "_FortranAMaxvalInteger* _FortranAMinvalInteger* _FortranADotProductInteger* "
     "_FortranAExponent*"},
    {does(Effect::Inert, None, 0),
     "_FortranAMaxloc* _FortranAMinloc* _FortranAFindloc* _FortranAAllDim _FortranAAnyDim "
     "_FortranACountDim "
     "_FortranATrim _FortranARepeat _FortranAAdjust* _FortranAAssignExplicitLengthCharacter"},
    {does(Effect::Inert),
     "_FortranAAllocatableSet* _FortranAAllocatableInit* _FortranAAllocatableApplyMold "
     "_FortranAPointerSet* "
     "_FortranAPointerNullify* _FortranAPointerApplyMold _FortranAioBegin* _FortranAioInputInteger "
     "_FortranAioInputAscii _FortranAioInputLogical _FortranAioGet* _FortranARandomSeed* "
     "_FortranARandomInit"},
};

} // namespace

static bool matches(StringRef Names, StringRef Name) {
  while (!Names.empty()) {
    StringRef Pattern;
    std::tie(Pattern, Names) = Names.split(' ');
    if (Pattern.consume_back("*") ? Name.starts_with(Pattern) : Name == Pattern)
      return true;
  }
  return false;
}

std::optional<KnownFunction> KnownFunction::ofRuntime(StringRef Entry) {
  KnownFunction Known = does(Effect::Queries);
  if (matches("allocate allocate_aligned", Entry))
    Known = allocates(1, None, None);
  else if (Entry == "defer")
    Known.Kind = Effect::Frees, Known.Block = 2;
  else if (matches("shadow_global shadow_of", Entry))
    Known.Mirrored = 0b1;
  else if (matches("bind_global adopt", Entry))
    Known.Mirrored = Entry == "adopt" ? 0b10 : 0b11;
  else if (!matches("open close mark rewind is_allocated is_just not_a_number integer_bytes "
                    "find_routine check_routine check_seedless check_alone trap",
                    Entry))
    return std::nullopt;
  Known.IsRuntime = true;
  Known.HasOwner = matches("allocate allocate_aligned defer adopt is_allocated", Entry);
  return Known;
}

bool ligase::callsRuntime(const CallBase &Call, StringRef Name) {
  StringRef Symbol = calleeOf(Call) ? calleeOf(Call)->getName() : "";
  return Symbol.consume_front("ligase.") && Symbol == Name;
}

/// What the user has said that `F` does.
static std::optional<KnownFunction> findByMark(const Function &F) {
  const auto Position = [&](StringRef Mark) -> std::optional<uint8_t> {
    uint8_t Number = 0;
    const bool IsGiven = !F.getFnAttribute(Mark).getValueAsString().getAsInteger(10, Number);
    return IsGiven && Number < F.arg_size() ? std::optional(Number) : None;
  };
  if (const std::optional<uint8_t> Size = Position(AllocatorAttribute))
    return allocates(*Size, None, None);
  if (const std::optional<uint8_t> Block = Position(DeallocatorAttribute)) {
    KnownFunction Known = does(Effect::Frees);
    Known.Block = *Block;
    return Known;
  }
  if (F.hasFnAttribute(HintAttribute))
    return does(Effect::Queries);
  const bool IsAboutTape =
      entryPointOf(F) >= EntryPoint::TapePeak && entryPointOf(F) <= EntryPoint::DropTape;
  return IsAboutTape ? std::optional(does(Effect::Observes)) : None;
}

static std::optional<KnownFunction> findByName(const Function &F) {
  StringRef Name = F.isVarArg() ? F.getName() : libraryName(F);
  if (Name.consume_front("ligase."))
    return KnownFunction::ofRuntime(Name.split('.').first);
  if (isHarmlessMpi(Name))
    return does(Effect::Inert);
  const auto *Found = find_if(Groups, [&](const Group &G) { return matches(G.Names, Name); });
  if (Found == std::end(Groups)) {
    const auto IsInquiry = [](const Reading &Each) { return Routine::isInquiry(Each.Name); };
    return any_of(Reading::of(Name), IsInquiry) ? std::optional(does(Effect::Queries))
                                                : std::nullopt;
  }
  KnownFunction Known = Found->Meaning;
  for (std::optional<uint8_t> *Position : {&Known.Returns, &Known.Repoints})
    if (*Position &&
        (**Position >= F.arg_size() || !F.getArg(**Position)->getType()->isPointerTy()))
      Position->reset();
  // A string's members return the string, or else characters, which may lie in another block.
  const bool ReturnsCharacters =
      Known.Repoints && F.getAttributes().getRetDereferenceableBytes() <= sizeof(char32_t);
  if (!F.getReturnType()->isPointerTy() || ReturnsCharacters)
    Known.Returns.reset();
  return Known;
}

bool ligase::readsVariableArguments(const Function &F) {
  return F.isVarArg() && any_of(instructions(F), IsaPred<VAStartInst>);
}

/// Variable arguments cannot be given shadows. They need none in a function that only
/// hands them on to be printed, and perhaps counts its calls.
static bool isLogger(const Function &F) {
  return !containsPointer(F.getReturnType()) && all_of(instructions(F), [](const Instruction &I) {
    if (const auto *Store = dyn_cast<StoreInst>(&I)) {
      const Value *Target = getUnderlyingObject(Store->getPointerOperand());
      return isa<AllocaInst>(Target) ||
             (isa<GlobalVariable>(Target) && Store->getValueOperand()->getType()->isIntegerTy());
    }
    const auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || isa<IntrinsicInst>(Call))
      return !containsFloat(I.getType()) && !isa<AnyMemIntrinsic>(I);
    const Function *Callee = calleeOf(*Call);
    const std::optional<KnownFunction> Known =
        Callee && Callee->isDeclaration() ? findByName(*Callee) : std::nullopt;
    return Known && Known->Kind >= Effect::Inert;
  });
}

std::optional<KnownFunction> KnownFunction::find(const Function &F) {
  if (readsVariableArguments(F) && isLogger(F))
    return does(Effect::Inert);
  if (const std::optional<KnownFunction> Marked = findByMark(F))
    return Marked;
  return !libraryName(F).empty() || F.isVarArg() ? findByName(F) : std::nullopt;
}

static CallMeaning meaningOfIntrinsic(const IntrinsicInst &Call) {
  using Kind = CallMeaning::Kind;
  CallMeaning Result;
  switch (Call.getIntrinsicID()) {
  case Intrinsic::threadlocal_address:
  case Intrinsic::ptrmask:
    Result.Is = Kind::Operation;
    return Result;
  case Intrinsic::stacksave:
  case Intrinsic::stackrestore:
  case Intrinsic::prefetch:
  case Intrinsic::trap:
  case Intrinsic::ubsantrap:
  case Intrinsic::debugtrap:
  case Intrinsic::eh_typeid_for:
  case Intrinsic::readcyclecounter:
  case Intrinsic::get_rounding:
  case Intrinsic::instrprof_increment:
    Result.Is = Kind::Inert;
    Result.Known = does(Call.getIntrinsicID() == Intrinsic::readcyclecounter ? Effect::Observes
                                                                             : Effect::Queries);
    return Result;
  default:
    break;
  }
  if (isa<MemTransferInst>(Call))
    Result.Is = Kind::Move;
  else if (isa<MemSetInst>(Call))
    Result.Is = Kind::Fill;
  else if (Call.doesNotAccessMemory())
    Result.Is = Kind::Operation;
  return Result;
}

CallMeaning CallMeaning::of(const CallBase &Call) {
  CallMeaning Result;
  if (Call.hasFnAttr(InertAttribute)) {
    Result.Is = Kind::Inert;
    return Result;
  }
  const Function *Callee = calleeOf(Call);
  const bool IsMarkedInactive =
      Call.hasFnAttr(InactiveAttribute) || (Callee && Callee->hasFnAttribute(InactiveAttribute));
  Result.IsInactive = IsMarkedInactive || Call.getFunction()->hasFnAttribute(InactiveAttribute) ||
                      (Callee && Callee->isDeclaration() && options::areDeclarationsInactive());
  if (!Callee)
    return Result;
  if (Callee->hasFnAttribute(PreparedAttribute) || Call.hasFnAttr(CustomAttribute)) {
    Result.Is = Call.hasFnAttr(CustomAttribute) ? Kind::Custom : Kind::Defined;
    return Result;
  }
  if (IsMarkedInactive && (MathFunction::find(Call) || RoutineCall::decode(Call)))
    return Result;

  Result.Math = MathFunction::find(Call);
  if (Result.Math) {
    Result.Is = Kind::Math;
    return Result;
  }
  if (const auto *Intrinsic = dyn_cast<IntrinsicInst>(&Call))
    return meaningOfIntrinsic(*Intrinsic);
  Result.Routine = RoutineCall::decode(Call);
  if (Result.Routine) {
    Result.Is = Kind::Routine;
  } else if ((Result.Mpi = MpiCall::decode(Call))) {
    Result.Is = Kind::Mpi;
  } else if (const std::optional<KnownFunction> Known = KnownFunction::find(*Callee);
             Known && Call.arg_size() >= Callee->arg_size()) {
    Result.Known = *Known;
    Result.Is = Known->Kind == Effect::Allocates ? Kind::Allocate
                : Known->Kind == Effect::Frees   ? Kind::Free
                                                 : Kind::Inert;
  }
  return Result;
}
