#include "Library/KnownFunctions.h"
#include "Library/Abi.h"
#include "Library/Bindings.h"
#include "Library/Entries.h"
#include "Library/MpiCalls.h"
#include "Library/RuntimeFunctions.h"
#include "Support/Names.h"

using namespace ligase;
using Effect = KnownFunction::Effect;
using Result = KnownFunction::Result;

namespace {

constexpr std::nullopt_t None = std::nullopt;

struct Group {
  KnownFunction Meaning;
  /// Separated by spaces. A final * makes a name a prefix.
  StringLiteral Names;
};

constexpr KnownFunction does(StringLiteral Signature, Effect Kind = Effect::Inert) {
  return {Kind, Signature};
}

constexpr KnownFunction answers(StringLiteral Signature) {
  return does(Signature, Effect::Queries);
}

constexpr KnownFunction allocates(StringLiteral Signature, uint8_t Size,
                                  std::optional<uint8_t> Count, std::optional<uint8_t> Alignment) {
  KnownFunction Known = does(Signature, Effect::Allocates);
  Known.Size = Size, Known.Count = Count, Known.Alignment = Alignment;
  return Known;
}

constexpr KnownFunction frees(uint8_t Block) {
  KnownFunction Known = does("?.p", Effect::Frees);
  Known.Block = Block;
  return Known;
}

constexpr KnownFunction with(bool KnownFunction::*Property, KnownFunction Known) {
  Known.*Property = true;
  return Known;
}

constexpr KnownFunction foreign(KnownFunction Known) {
  return with(&KnownFunction::IsForeignAllocator, Known);
}

constexpr KnownFunction parses(KnownFunction Known) { return with(&KnownFunction::Parses, Known); }

constexpr KnownFunction releases(KnownFunction Known) {
  return with(&KnownFunction::Releases, Known);
}

constexpr KnownFunction acquires(KnownFunction Known) {
  return with(&KnownFunction::Acquires, Known);
}

constexpr KnownFunction returning(Result Place, KnownFunction Known) {
  Known.Returns = Place;
  return Known;
}

constexpr KnownFunction returnsFirst(KnownFunction Known) {
  return returning(Result::First, Known);
}

constexpr KnownFunction returnsStorage(KnownFunction Known) {
  return returning(Result::Storage, Known);
}

// The first group that names a function decides.
constexpr Group Groups[] = {
    {allocates("pi", 0, None, None), "malloc valloc"},
    {allocates("pi.p", 0, None, None), "_Znwm _Znam _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t"},
    {allocates("pii", 1, 0, None), "calloc"},
    {allocates("pii", 1, None, 0), "aligned_alloc memalign"},
    {allocates("pii.p", 0, None, 1), "_ZnwmSt11align_val_t* _ZnamSt11align_val_t*"},
    {does("?p", Effect::Frees), "free"},
    {does("vp.p", Effect::Frees), "_ZdlPv* _ZdaPv*"},
    {foreign(allocates("pi", 0, None, None)), "fftw_malloc fftwf_malloc"},
    {foreign(does("vp", Effect::Frees)), "fftw_free fftwf_free"},

    // The C library's input and output.
    {does("ir.r"), "printf"},
    {does("ir"), "puts remove unlink"},
    {does("irr"), "rename"},
    {does("vr"), "perror"},
    {does("irl"), "vprintf"},
    {does("?i.r"), "syslog __printf_chk __vprintf_chk"},
    {does("io.r"), "fprintf dprintf __fprintf_chk"},
    {does("iorl"), "vfprintf vdprintf"},
    {does("ioirl"), "__vfprintf_chk"},
    {does("iro"), "fputs fputs_unlocked"},
    {does("iio"), "putc fputc ungetc putc_unlocked fputc_unlocked"},
    {does("ibiio"), "fwrite fwrite_unlocked"},
    {does("iobn"), "write"},
    {does("iobni"), "pwrite"},
    {does("iu"), "getc fgetc getc_unlocked fgetc_unlocked"},
    {returnsFirst(does("pwnu")), "fgets"},
    {does("iwiiu"), "fread"},
    {does("iuwn"), "read"},
    {parses(does("iur.w")), "fscanf __isoc99_fscanf __isoc23_fscanf"},
    {parses(does("irr.w")), "sscanf __isoc99_sscanf __isoc23_sscanf"},
    {does("prr"), "fopen fopen64"},
    {does("pir"), "fdopen"},
    {does("pwnr"), "fmemopen"},
    {does("p"), "tmpfile tmpfile64"},
    {does("iw"), "mkstemp mkstemp64"},
    {does("iri.p"), "open open64"},
    {does("ip"), "fflush fclose feof ferror fileno ftell ftello"},
    {does("vp"), "rewind clearerr flockfile funlockfile"},
    {does("ipii"), "fseek fseeko"},
    {does("ippii"), "setvbuf"},
    {does("iiii"), "lseek"},

    // The rest of the C library.
    {does("i"),
     "getchar rand random lrand48 mrand48 clock sched_yield pthread_self arc4random sched_getcpu"},
    {does("ii"),
     "putchar close fsync isatty sleep usleep fetestexcept feclearexcept feraiseexcept fesetround"},
    {does("f"), "drand48"},
    {does("vi"), "srand srandom srand48 exit _exit openblas_set_num_threads"},
    {does("v"), "abort __stack_chk_fail"},
    {does("?.p"), "__assert_fail __cxa_atexit __cxa_thread_atexit"},
    {does("ip"), "atexit"},
    {does("iw"), "time times mktime rand_r nrand48 jrand48 fegetenv"},
    {does("fw"), "erand48"},
    {does("iiw"), "clock_gettime getrusage getrlimit fstat fstat64"},
    {does("iww"), "gettimeofday nanosleep"},
    {does("iwi"), "timespec_get"},
    {does("iwnrr"), "strftime"},
    {does("pr"), "localtime gmtime ctime asctime"},
    {returnsStorage(does("pr")), "strdup"},
    {returnsStorage(does("pri")), "strndup"},
    {does("vwbn"), "ligase_move_text"},
    {does("iwr.r"), "sprintf"},
    {does("iwnr.r"), "snprintf"},
    {does("iwrl"), "vsprintf"},
    {does("iwnrl"), "vsnprintf"},
    {does("iw.r"), "__sprintf_chk __snprintf_chk"},
    {does("iwniirl"), "__vsnprintf_chk"},
    {returnsFirst(does("pwr")), "strcpy strcat stpcpy"},
    {returnsFirst(does("pwri")), "strncpy strncat __strcpy_chk __strcat_chk"},
    {returning(Result::AnyFirst, does("pwr.w")), "strtok strtok_r"},
    {does("isr.r"), "asprintf"},
    {does("isrl"), "vasprintf"},
    {does("iswu"), "getline"},
    {does("iswiu"), "getdelim __getdelim"},
    {does("prw"), "localtime_r gmtime_r ctime_r asctime_r"},
    {does("?iwn"), "strerror_r __xpg_strerror_r"},
    {does("iwn"), "gethostname"},
    {does("pwn"), "getcwd"},
    {does("irw"), "stat lstat stat64 lstat64"},
    {does("iri"), "access mkdir"},
    {parses(does("iww")), "drand48_r"},
    {parses(does("fre")), "strtod strtof strtold"},
    {does("irei"), "strtol strtoul strtoll strtoull __isoc23_strto*"},
    {parses(answers("fr")), "atof"},
    {answers("ir"), "strlen atoi atol atoll"},
    {answers("iri"), "strnlen"},
    {answers("irr"), "strcmp strcasecmp strspn strcspn"},
    {answers("irri"), "strncmp strncasecmp memcmp bcmp"},
    {returnsFirst(answers("pri")), "strchr strrchr"},
    {returnsFirst(answers("prr")), "strstr strpbrk"},
    {returnsFirst(answers("prii")), "memchr"},
    {answers("ii"),
     "toupper tolower isalpha isalnum isdigit isspace isupper islower ispunct isprint "
     "isxdigit abs labs llabs sysconf"},
    {answers("iii"), "div ldiv"},
    {answers("i"), "getpid fegetround openblas_get_num_threads"},
    {answers("ip"), "malloc_usable_size"},
    {answers("fii"), "difftime"},
    {answers("fr"), "nan nanf nanl"},
    {answers("pi"), "strerror"},
    {answers("pr"), "getenv"},
    {answers("p"), "__ctype_b_loc __ctype_toupper_loc __ctype_tolower_loc __errno_location"},
    {answers("?.p"), "__ubsan_handle_*"},

    // What the runtime tells a host such as Julia.
    {does("?.p"), "__ligase_host_hold __ligase_host_drop"},

    // Threads. Fortran's names for OpenMP's functions may end in an underscore.
    {releases(acquires(does("?.p"))), "__kmpc_barrier __kmpc_flush"},
    {releases(does("?.p")),
     "__kmpc_end_critical __kmpc_end_ordered __kmpc_doacross_post __kmpc_atomic_end omp_unset_* "
     "pthread_mutex_unlock pthread_rwlock_unlock pthread_spin_unlock"},
    {acquires(does("?.p")),
     "__kmpc_critical* __kmpc_ordered __kmpc_doacross_wait __kmpc_atomic_start omp_set_lock* "
     "omp_set_nest_lock* "
     "omp_test_* pthread_mutex_lock pthread_mutex_trylock pthread_rwlock_rdlock "
     "pthread_rwlock_wrlock pthread_spin_lock"},
    {releases(answers("?p")), "__cxa_guard_release"},
    {acquires(answers("?p")), "__cxa_guard_acquire"},
    {does("?.p"),
     "omp_get_wtime* omp_set_num_threads* omp_set_dynamic* omp_set_schedule* omp_set_nested* "
     "omp_set_max_active_levels* __kmpc_push_num_threads* __kmpc_push_proc_bind "
     "__kmpc_serialized_parallel __kmpc_end_serialized_parallel __kmpc_single __kmpc_end_single "
     "__kmpc_master __kmpc_end_master __kmpc_masked __kmpc_end_masked __kmpc_for_static_fini "
     "__kmpc_dispatch_init_* __kmpc_dispatch_fini_* __kmpc_dispatch_deinit __kmpc_doacross_init "
     "__kmpc_doacross_fini pthread_mutex_init "
     "pthread_mutex_destroy"},
    {does("?.w"),
     "__kmpc_for_static_init_* __kmpc_dispatch_next_* omp_get_schedule* omp_init_lock* "
     "omp_init_nest_lock* omp_destroy_lock* omp_destroy_nest_lock*"},
    {returnsStorage(answers("?.p")), "__kmpc_threadprivate_cached"},
    {answers("?.p"), "__kmpc_global_thread_num omp_get_* omp_in_*"},

    // The C++ runtime.
    {returnsFirst(answers("pp.p")), "__dynamic_cast"},
    {answers("?.r"), "__cxa_guard_* _ZSt11_Hash_bytes* _ZNKSt9type_info* _ZSt18uncaught_exceptionv "
                     "_ZSt19uncaught_exceptionsv"},
    {returnsStorage(does("?.p")),
     "__cxa_allocate_exception __cxa_begin_catch __cxa_get_exception_ptr"},
    {with(&KnownFunction::Destroys, does("?.p")),
     "__cxa_end_catch _ZNSt15__exception_ptr13exception_ptr10_M_releaseEv"},
    {does("?.p"), "__cxa_free_exception __cxa_throw __cxa_rethrow __cxa_pure_virtual __cxa_bad_* "
                  "__cxa_throw_bad_array_new_length _ZSt9terminatev _ZSt17rethrow_exception* "
                  "__cxa_init_primary_exception _ZNSt15__exception_ptr13exception_ptr9_M_addrefEv"},
    {does("?.w"), "_ZSt17current_exceptionv _ZNSt15__exception_ptr13exception_ptrC*"},

    // libstdc++'s streams and strings.
    {returnsFirst(does("?o.b")), "_ZNSo5write* _ZSt16__ostream_insert*"},
    {returnsFirst(does("?o.r")), "_ZNSo* _ZStlsI* _ZSt4endl* _ZSt5flush*"},
    {returnsFirst(parses(does("?u.w"))),
     "_ZNSi10_M_extractI* _ZNSirsER* _ZNSi4read* _ZNSi3get* _ZNSi7getline*"},
    {returnsFirst(does("?u.s")), "_ZSt7getline* _ZStrsIcSt11char_traitsIcESaIcEE*"},
    {returnsFirst(does("?u.p")), "_ZNSi4peek* _ZNSi6ignore* _ZNSi5seekg* _ZNSi5tellg* _ZSt2wsI*"},
    {does("?u.p"), "_ZNKSt7__cxx1119basic_ostringstream* _ZNKSt7__cxx1118basic_stringstream* "
                   "_ZNKSt7__cxx1119basic_istringstream* _ZNKSt7__cxx1115basic_stringbuf* "
                   "_ZNKRSt7__cxx11*3strEv _ZNOSt7__cxx11*3strEv"},
    {does("?c.b"), "_ZNSt7__cxx1119basic_ostringstream* _ZNSt7__cxx1118basic_stringstream* "
                   "_ZNSt7__cxx1119basic_istringstream* _ZNSt7__cxx1115basic_stringbuf*"},
    {does("?x.r"), "_ZNSt14basic_ofstream* _ZNSt14basic_ifstream* _ZNSt13basic_fstream* "
                   "_ZNSt13basic_filebuf* _ZNSt12__basic_file*"},
    {does("?r.w"), "_ZNKSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE4copy*"},
    {returnsFirst(does("?b.b")), "_ZNKSt7__cxx1112basic_stringI*"},
    {returnsFirst(does("?s.b")), "_ZNSt7__cxx1112basic_stringI*"},
    {does("?.p"), "_ZNSaIcE* _ZNSt6chrono* _ZNKSt5ctypeIcE* _ZSt9use_facet* _ZNKSt9basic_ios* "
                  "_ZNSt19_Sp_make_shared_tag* _ZNSt13random_device* "
                  "_ZNKSt9exception* _ZNKSt9bad_alloc* _ZNKSt6locale*"},
    {returnsFirst(does("?w.p")), "_ZSt8to_charsPcS_*"},
    {does("?.r"),
     "_ZNSt6thread20hardware_concurrencyEv _ZNSt10filesystem6status* _ZNSt10filesystem9file_size* "
     "_ZNSt10filesystem18create_directories* _ZNSt10filesystem16create_directory*"},
    {does("?c.r"), "_ZNSt10filesystem7__cxx114path* _ZNKSt10filesystem7__cxx114path*"},
    {does("?r"), "_ZNKSt13runtime_error* _ZNKSt11logic_error*"},
    {does("?w"), "_ZNKSt8__detail20_Prime_rehash_policy*"},
    {does("?c.r"),
     "_ZNSt8ios_base* _ZNSt9basic_ios* _ZNSt6locale* _ZNSt15basic_streambuf* _ZNSt9exception* "
     "_ZNSt13runtime_error* _ZNSt11logic_error* _ZNSt12domain_error* _ZNSt16invalid_argument* "
     "_ZNSt12out_of_range* _ZNSt12length_error* _ZNSt11range_error* _ZNSt14overflow_error* "
     "_ZNSt15underflow_error* _ZNSt9bad_alloc* _ZNSt8bad_cast*"},

    // Flang's runtime. A statement of input or output is a stream.
    {returnsFirst(does("pw.r")), "_FortranAioBeginInternal*"},
    {does("?o.l"), "_FortranAioOutput*"},
    {parses(does("?u.w")), "_FortranAioInputInteger _FortranAioInputAscii _FortranAioInputLogical"},
    {does("?.r"), "_FortranAioBegin* _FortranAioEndIoStatement _FortranAioSet* "
                  "_FortranAioEnableHandlers _FortranAStopStatement* _FortranAReportFatalUserError "
                  "_FortranACpuTime _FortranASystemClock*"},
    {answers("?.l"),
     "_FortranAIsContiguous* _FortranASize* _FortranALboundDim "
     "_FortranAClassIs _FortranASameTypeAs _FortranAExtendsTypeOf _FortranACharacterCompare* "
     "_FortranAPointerIsAssociated* "
     "_FortranAAll _FortranAAny _FortranACount _FortranASumInteger* _FortranAProductInteger* "
     "_FortranAMaxvalInteger* _FortranAMinvalInteger* _FortranADotProductInteger* "
     "_FortranAExponent*"},
    {does("?s.r"), "_FortranAMaxloc* _FortranAMinloc* _FortranAFindloc* _FortranAAllDim "
                   "_FortranAAnyDim _FortranACountDim"},
    {does("?s.s"), "_FortranATrim _FortranARepeat _FortranAAdjust* "
                   "_FortranAAssignExplicitLengthCharacter"},
    {does("?.w"),
     "_FortranAAllocatableSet* _FortranAAllocatableInit* _FortranAAllocatableApplyMold "
     "_FortranAPointerSet* _FortranAPointerNullify* _FortranAPointerApplyMold "
     "_FortranAioGet* _FortranARandomSeed* _FortranARandomInit"},

    // The inline functions of GSL report an index that is out of range.
    {does("?.r"), "gsl_error"},

    // Libraries that keep no address from one call to the next.
    {does("?.w", Effect::Confined), "_FortranA* LAPACKE_* cblas_* gsl_sf_* gsl_cdf_* _ZNSi*"},
    {does("?p.w", Effect::Confined), "gsl_ran_* gsl_rng_*"},
};

} // namespace

static bool isOfType(char Letter, Type *Ty) {
  switch (Letter) {
  case '?':
    return true;
  case 'v':
    return Ty->isVoidTy();
  case 'f':
    return Ty->isFloatingPointTy();
  case 'i':
  case 'n':
    return !Ty->isVoidTy() && !containsFloat(Ty) && !containsPointer(Ty);
  case 'o':
  case 'u':
    return Ty->isPointerTy() || Ty->isIntegerTy(32);
  default:
    return Ty->isPointerTy();
  }
}

/// A name that the standards do not reserve may be that of the user's own function. Old programs
/// declare a function whose result they do not use as they like.
static bool fits(StringRef Signature, const CallBase &Call) {
  const auto [Fixed, Further] = Signature.drop_front().split('.');
  return (isOfType(Signature.front(), Call.getType()) || Call.use_empty()) &&
         (Further.empty() ? Call.arg_size() == Fixed.size() : Call.arg_size() >= Fixed.size()) &&
         all_of(zip(Fixed, Call.args()), [](const auto &Pair) {
           return isOfType(std::get<0>(Pair), std::get<1>(Pair)->getType());
         });
}

/// The size of libstdc++'s string, by which a reference to one is told from its characters.
static constexpr uint64_t StringBytes = 32;

OperandRole KnownFunction::roleOf(const CallBase &Call, unsigned Position) const {
  const bool HasHiddenResult = Call.hasStructRetAttr();
  if (HasHiddenResult && Position == 0)
    return OperandRole::Owner;
  const auto [Fixed, Further] = Signature.drop_front().split('.');
  const unsigned Place = Position - HasHiddenResult;
  const char Letter = Place < Fixed.size() ? Fixed[Place] : Further.empty() ? 'w' : Further.front();
  Type *Ty = Call.getArgOperand(Position)->getType();
  if (!Ty->isPointerTy())
    return containsFloat(Ty)                              ? OperandRole::Float
           : Place < Fixed.size() && isOfType(Letter, Ty) ? OperandRole(Letter)
                                                          : OperandRole::Integer;
  const StringRef Name = calleeName(Call);
  if (!Name.starts_with("_ZNSt7__cxx1112basic_stringI"))
    return OperandRole(Letter);
  // A string's members swap and move other strings, return sizes through references, and copy
  // between plain characters.
  const auto Bytes = uint64_t(referencedBytes(Call, Position));
  if (Place == 0)
    return Bytes ? OperandRole::Owner : OperandRole::Written;
  if (Bytes >= StringBytes)
    return Name.contains("4swap") || Name.contains("OS4_") ? OperandRole::Owner
                                                           : OperandRole::Copied;
  return Bytes ? OperandRole::Written : OperandRole::Copied;
}

int64_t ligase::referencedBytes(const CallBase &Call, unsigned Position) {
  return calleeOf(Call) ? int64_t(calleeOf(Call)->getParamDereferenceableBytes(Position)) : 0;
}

Value *KnownFunction::returnedOperand(const CallBase &Call) const {
  if (Returns != Result::First || !Call.getType()->isPointerTy() || Call.arg_empty() ||
      !Call.getArgOperand(0)->getType()->isPointerTy())
    return nullptr;
  // A string's members return the string, or else characters, which may lie in another block.
  const bool ReturnsCharacters = calleeName(Call).contains("12basic_stringI") &&
                                 calleeName(Call).starts_with("_ZN") &&
                                 Call.getRetDereferenceableBytes() < StringBytes;
  return ReturnsCharacters ? nullptr : Call.getArgOperand(0);
}

std::optional<KnownFunction> KnownFunction::ofRuntime(StringRef Entry) {
  using Nesting = RuntimeFunction::Nesting;
  const RuntimeFunction *Found = RuntimeFunction::find(Entry);
  if (!Found || Found->Nests == Nesting::Body)
    return std::nullopt;
  KnownFunction Known = answers(Found->Nests == Nesting::Opens ? StringLiteral("vw") : "?.p");
  if (Found->Nests == Nesting::Allocates)
    Known = allocates("pp.p", 1, None, None);
  else if (Found->Nests == Nesting::Finds)
    Known = returnsStorage(Known);
  else if (Found->Nests == Nesting::Acts)
    Known =
        Found->Result == RuntimeFunction::TypeCode::Ptr ? returnsStorage(does("?.p")) : does("?.p");
  else if (Found->Nests == Nesting::Defers)
    Known.Kind = Effect::Frees, Known.Block = 2;
  Known.IsRuntime = true;
  Known.HasOwner = Found->Nests >= Nesting::Allocates;
  return Known;
}

/// What the user has said that `F` does.
static std::optional<KnownFunction> findByMark(const Function &F) {
  const auto Position = [&](StringRef Mark) -> std::optional<uint8_t> {
    uint8_t Number = 0;
    const bool IsGiven = !F.getFnAttribute(Mark).getValueAsString().getAsInteger(10, Number);
    return IsGiven && Number < F.arg_size() ? std::optional(Number) : None;
  };
  if (const std::optional<uint8_t> Size = Position(AllocatorAttribute))
    return foreign(allocates("?.p", *Size, None, None));
  if (const std::optional<uint8_t> Block = Position(DeallocatorAttribute))
    return foreign(frees(*Block));
  if (F.hasFnAttribute(HintAttribute) || F.hasFnAttribute(SelfContainedAttribute))
    return answers("?.p");
  const bool IsAboutTape =
      entryPointOf(F) >= EntryPoint::TapePeak && entryPointOf(F) <= EntryPoint::DropTape;
  return IsAboutTape ? std::optional(does("?.p")) : None;
}

/// An allocator that the table does not name, by LLVM's attributes. The table is still needed,
/// since `operator new` has none of them, and nor has `malloc` at -O0.
static std::optional<KnownFunction> findByAllocationKind(const Function &F) {
  const AllocFnKind Is = F.getAttributes().getAllocKind();
  const auto Marked = [&](Attribute::AttrKind Mark) -> std::optional<uint8_t> {
    unsigned Index = 0;
    return F.getAttributes().hasAttrSomewhere(Mark, &Index)
               ? std::optional<uint8_t>(Index - AttributeList::FirstArgIndex)
               : None;
  };
  if ((Is & AllocFnKind::Alloc) != AllocFnKind::Unknown && F.hasFnAttribute(Attribute::AllocSize)) {
    const auto [Size, Count] = F.getFnAttribute(Attribute::AllocSize).getAllocSizeArgs();
    return foreign(allocates("p.p", Size, Count, Marked(Attribute::AllocAlign)));
  }
  const std::optional<uint8_t> Block = Marked(Attribute::AllocatedPointer);
  return Is == AllocFnKind::Free && Block ? std::optional(foreign(frees(*Block))) : None;
}

/// A routine of BLAS or LAPACK without a record. A bare name may well be the user's own.
static std::optional<KnownFunction> findRoutine(StringRef Symbol) {
  for (const Reading &Each : Reading::of(Symbol))
    if (Routine::isInquiry(Each.Name))
      return answers("?.r");
    else if (Each.Name != Symbol && Routine::nearestTo(Each.Name))
      return does("?.w", Effect::Confined);
  return std::nullopt;
}

std::optional<KnownFunction> KnownFunction::find(const CallBase &Call) {
  const Function *Callee = calleeOf(Call);
  if (!Callee || Call.arg_size() < Callee->arg_size())
    return std::nullopt;
  if (const std::optional<KnownFunction> Marked = findByMark(*Callee))
    return Marked;
  StringRef Name = libraryName(*Callee);
  if (Name.empty())
    return std::nullopt;
  if (Name.consume_front("ligase."))
    return ofRuntime(Name.split('.').first);
  if (isHarmlessMpi(Name))
    return does("?.w");
  // The functions by which libstdc++ throws its exceptions.
  if (Name.starts_with("_ZSt") && Name.drop_front(4).ltrim("0123456789").starts_with("__throw_"))
    return does("?.p");
  const auto *Found = find_if(Groups, [&](const Group &G) { return matchesAny(G.Names, Name); });
  if (Found == std::end(Groups)) {
    const std::optional<KnownFunction> Allocator = findByAllocationKind(*Callee);
    return Allocator ? Allocator : findRoutine(Name);
  }
  return Name.starts_with("_") || fits(Found->Meaning.Signature, Call)
             ? std::optional(Found->Meaning)
             : None;
}

SmallVector<Function *> ligase::declareLibraryMethods(Module &M) {
  Type *Pointer = PointerType::getUnqual(M.getContext()), *Byte = Type::getInt8Ty(M.getContext());
  SmallVector<Function *> Methods;
  const auto Declare = [&](StringRef Name, Type *Result, ArrayRef<Type *> Parameters) {
    if (!M.getFunction(Name))
      Function::Create(FunctionType::get(Result, Parameters, false),
                       GlobalValue::ExternalWeakLinkage, Name, M);
    Methods.push_back(M.getFunction(Name));
  };
  // `std::endl` asks the stream's locale for its newline.
  if (M.getFunction("_ZNKSt5ctypeIcE13_M_widen_initEv"))
    Declare("_ZNKSt5ctypeIcE8do_widenEc", Byte, {Pointer, Byte});
  if (M.getFunction("__cxa_begin_catch"))
    for (const StringRef Name : {"_ZNKSt13runtime_error4whatEv", "_ZNKSt11logic_error4whatEv",
                                 "_ZNKSt9exception4whatEv", "_ZNKSt9bad_alloc4whatEv"})
      Declare(Name, Pointer, Pointer);
  return Methods;
}
