#include "Library/MpiCalls.h"
#include "Library/Marks.h"
#include "Support/Names.h"

#include "llvm/ADT/StringExtras.h"

using namespace ligase;
using rt::mpi::Element;

namespace {

/// A signature has a letter for each parameter:
///
///   s, r, b   a buffer that is sent, received or both; S and R have a block for each rank
///   n, t      the count and the datatype of the buffers before them
///   c, o      a communicator, and an operation
///   i, p, w   any other integer, pointer that is read, and pointer that is written
struct CallGroup {
  /// Without `MPI_`, and separated by spaces. A final * makes a name a prefix.
  StringLiteral Names;
  StringLiteral Signature = "";
  /// With a signature, it applies only to a call that may move floats.
  StringLiteral Refusal = "";
};

constexpr StringLiteral NoScan = "has no rule; gather the values and combine them in plain code",
                        NoReduceScatter = "has no rule; use MPI_Allreduce, and keep a part",
                        NoBuffering = "is a buffered send, which has no rule; use MPI_Isend",
                        NoStarting = "is a nonblocking collective, which has no rule; use the "
                                     "blocking one",
                        NoRule = "has no rule; use one of the calls that do",
                        NoFortran = "is of MPI's Fortran binding, which has no rules; make the "
                                    "call from C, and build with -flto",
                        NoAbi = "is declared as in neither Open MPI nor MPICH, which are the "
                                "libraries that have rules";

// The first group that names a function decides.
constexpr CallGroup CallGroups[] = {
    {"Send Ssend Rsend", "sntiic"},
    {"Isend Issend Irsend", "sntiicw"},
    {"Recv Irecv", "rntiicw"},
    {"Sendrecv", "sntiirntiicw"},
    {"Sendrecv_replace", "bntiiiicw"},
    {"Probe", "iicw"},
    {"Iprobe", "iicww"},
    {"Get_count Get_elements", "ptw"},
    {"Wait", "ww"},
    {"Test", "www"},
    {"Waitall", "iww"},
    {"Testall Waitany", "iwww"},
    {"Testany Waitsome Testsome", "iwwww"},
    {"Bcast", "bntic"},
    {"Reduce", "srntoic"},
    {"Allreduce", "srntoc"},
    {"Gather", "sntRntic"},
    {"Gatherv", "sntRpptic"},
    {"Allgather", "sntRntc"},
    {"Allgatherv", "sntRpptc"},
    {"Scatter", "Sntrntic"},
    {"Scatterv", "Spptrntic"},
    {"Alltoall", "SntRntc"},
    {"Alltoallv", "SpptRpptc"},
    {"Comm_free", "w"},

    {"Scan Exscan", "srntoc", NoScan},
    {"Reduce_scatter_block", "SRntoc", NoReduceScatter},
    {"Reduce_scatter", "SRptoc", NoReduceScatter},
    {"Bsend", "sntiic", NoBuffering},
    {"Ibsend", "sntiicw", NoBuffering},
    {"Ibcast", "bnticw", NoStarting},
    {"Ireduce", "srntoicw", NoStarting},
    {"Iallreduce", "srntocw", NoStarting},
    {"Igather* Iscatter* Iallgather* Ialltoall* Ireduce_* Iscan Iexscan", "", NoStarting},
    {"Win_* Put Get Accumulate Get_accumulate Fetch_and_op Compare_and_swap Rput Rget Raccumulate "
     "Rget_accumulate",
     "", "is one-sided communication, which is not supported; send and receive the data"},
    {"Start Startall Send_init Ssend_init Rsend_init Bsend_init Recv_init", "",
     "is for persistent requests, which are not supported; use MPI_Isend and MPI_Irecv"},
    {"Cancel Request_free Request_get_status", "",
     "hides when a message completes; use MPI_Wait or MPI_Test"},
    {"Pack Unpack", "", "hides floats in bytes; copy them to an array, and send that"},
    {"Finalize Comm_disconnect", "", "ends what the derivative needs; call it after the request"},
    {"Alloc_mem Free_mem", "", "is not known as an allocator; call it outside the request"},
    {"Neighbor_* Ineighbor_* Alltoallw Mprobe Improbe Mrecv Imrecv Reduce_local Get_elements_x", "",
     NoRule},
};

constexpr StringLiteral Queries = "Comm_rank Comm_size Initialized Finalized Type_size";

/// Unless a group names them.
constexpr StringLiteral Harmless =
    "Comm_* Intercomm_* Group_* Cart* Graph* Dist_graph_* Dims_create Topo_test Type_* Op_* Info_* "
    "Attr_* Keyval_* Status_* Aint_* Err* Add_error_* Get_address Get_processor_name Get_version "
    "Get_library_version Init Init_thread Initialized Finalized Abort Query_thread Is_thread_main "
    "Wtime Wtick Pcontrol Barrier Ibarrier Test_cancelled Pack_size Buffer_* File_open File_close "
    "File_delete File_seek* File_sync File_set_* File_get_* File_write*";

constexpr StringLiteral OpenMpi = "openmpi", Mpich = "mpich";

/// A symbol of MPI's, taken apart.
struct Spelling {
  std::string Name;
  bool IsFortran = false;

  static std::optional<Spelling> of(StringRef Symbol) {
    if (Symbol.consume_front("MPI_") || Symbol.consume_front("PMPI_"))
      return Spelling{Symbol.str()};
    if (!Symbol.consume_front("mpi_") || !Symbol.consume_back("_") || Symbol.empty())
      return std::nullopt;
    if (!Symbol.consume_back("_f08ts"))
      Symbol.consume_back("_f08");
    return Spelling{Symbol.take_front().upper() + Symbol.substr(1).str(), true};
  }
};

} // namespace

/// The name in `Names` that stands for `Name`, or nothing.
static const CallGroup *callGroupOf(StringRef Name) {
  const auto *Found =
      find_if(CallGroups, [&](const CallGroup &G) { return matchesAny(G.Names, Name); });
  return Found == std::end(CallGroups) ? nullptr : Found;
}

bool ligase::isHarmlessMpi(StringRef Symbol) {
  const std::optional<Spelling> Spelt = Spelling::of(Symbol);
  return Spelt && matchesAny(Harmless, Spelt->Name) &&
         (!callGroupOf(Spelt->Name) || (Spelt->IsFortran && Spelt->Name == "Comm_free"));
}

Value *ligase::answerOfMpiQuery(const CallBase &Call) {
  StringRef Name = calleeOf(Call) ? libraryName(*calleeOf(Call)) : "";
  Value *Last = Call.arg_empty() ? nullptr : Call.getArgOperand(Call.arg_size() - 1);
  return Name.consume_front("MPI_") && matchesAny(Queries, Name) && Last &&
                 Last->getType()->isPointerTy()
             ? Last
             : nullptr;
}

static bool isHandle(char Letter) { return StringRef("tco").contains(Letter); }

static bool fits(const FunctionType &Given, StringRef Signature, StringRef Abi) {
  return Given.getReturnType()->isIntegerTy(32) && Given.getNumParams() == Signature.size() &&
         all_of(zip(Given.params(), Signature), [&](const auto &Pair) {
           const auto &[Ty, Letter] = Pair;
           const bool IsInteger = isHandle(Letter) ? Abi == Mpich : Letter == 'n' || Letter == 'i';
           return IsInteger ? Ty->isIntegerTy(32) : Ty->isPointerTy();
         });
}

/// The types of handles tell. A call that takes none by value goes by the module's other calls.
static StringRef abiOf(const Module &M) {
  const auto Shown = [&](const Twine &Name, unsigned Position) -> StringRef {
    const Function *F = M.getFunction(("MPI_" + Name).str());
    if (!F || Position >= F->arg_size())
      return "";
    return F->getArg(Position)->getType()->isPointerTy() ? OpenMpi : Mpich;
  };
  for (const CallGroup &G : CallGroups)
    if (const size_t Position = G.Signature.find_first_of("tco"); Position != StringRef::npos)
      for (const StringRef Name : split(G.Names, ' '))
        if (const StringRef Abi = Shown(Name, Position); !Abi.empty())
          return Abi;
  return "";
}

static bool isPredefined(const Value &Handle) {
  return isa<ConstantInt>(Handle) ||
         (isa<GlobalVariable>(Handle) && Handle.getName().starts_with("ompi_mpi_"));
}

static bool is(const Value &Handle, StringRef InOpenMpi, uint32_t InMpich) {
  const auto *Number = dyn_cast<ConstantInt>(&Handle);
  return Number ? Number->equalsInt(InMpich) : Handle.getName() == InOpenMpi;
}

static std::optional<Element> elementOf(const Value &Datatype) {
  if (!isPredefined(Datatype))
    return std::nullopt;
#define LIGASE_MATCH_DATATYPE(Kind, Symbol, Number)                                                \
  if (is(Datatype, "ompi_mpi_" #Symbol, Number))                                                   \
    return Element::Kind;
  LIGASE_MPI_DATATYPES(LIGASE_MATCH_DATATYPE)
  return Element::Integer;
}

static bool isOtherOperation(const Value &Operation) {
#define LIGASE_MATCH_OPERATION(Name, Symbol, Number)                                               \
  if (is(Operation, "ompi_mpi_op_" #Symbol, Number))                                               \
    return false;
  LIGASE_MPI_OPERATIONS(LIGASE_MATCH_OPERATION)
  return isPredefined(Operation);
}

Type *MpiCall::Buffer::realType() const {
  LLVMContext &Ctx = Address->getContext();
  return Holds == Element::Float        ? Type::getFloatTy(Ctx)
         : Holds == Element::Double     ? Type::getDoubleTy(Ctx)
         : Holds == Element::LongDouble ? Type::getX86_FP80Ty(Ctx)
                                        : nullptr;
}

static void readArguments(const CallBase &Call, StringRef Signature, MpiCall &Into) {
  for (const auto [I, Letter] : enumerate(Signature)) {
    Value *Operand = Call.getArgOperand(I);
    if (Letter == 'w')
      Into.Outputs.push_back(Operand);
    if (Letter == 'o')
      Into.HasOtherOperation = isOtherOperation(*Operand);
    if (!StringRef("srbSR").contains(Letter))
      continue;
    const auto *Count = isUpper(Letter)
                            ? nullptr
                            : dyn_cast<ConstantInt>(Call.getArgOperand(Signature.find('n', I)));
    Into.Buffers.push_back(
        {Operand, toLower(Letter) != 'r', toLower(Letter) != 's',
         elementOf(*Call.getArgOperand(Signature.find('t', I))),
         Count && Count->getSExtValue() > 0 ? std::optional(Count->getSExtValue()) : std::nullopt,
         Count && Count->isZero()});
  }
}

std::optional<MpiCall> MpiCall::decode(const CallBase &Call) {
  const Function *Callee = calleeOf(Call);
  const std::optional<Spelling> Spelt =
      Callee && Callee->isDeclaration() ? Spelling::of(Callee->getName()) : std::nullopt;
  if (!Spelt || isHarmlessMpi(Callee->getName()))
    return std::nullopt;
  // MPI 4 has a twin of each call for large counts.
  StringRef Name = Spelt->Name;
  const bool IsTwin = Name.consume_back("_c") || Callee->getName().starts_with("PMPI_");
  const CallGroup *Found = callGroupOf(Name);
  if (!Found)
    return std::nullopt;

  MpiCall Decoded;
  Decoded.IsInactive =
      Call.hasFnAttr(InactiveAttribute) || Call.getFunction()->hasFnAttribute(InactiveAttribute);
  Decoded.Name = findMatch(Found->Names, Name);
  Decoded.Refusal = Spelt->IsFortran                   ? NoFortran
                    : IsTwin && Found->Refusal.empty() ? NoRule
                                                       : Found->Refusal;
  if (!Spelt->IsFortran && !IsTwin && !Found->Signature.empty()) {
    Decoded.Abi = abiOf(*Call.getModule());
    if (fits(*Call.getFunctionType(), Found->Signature, Decoded.Abi))
      readArguments(Call, Found->Signature, Decoded);
    else
      Decoded.Refusal = NoAbi;
  }
  // The user answers for an inactive call that has no rule.
  if (Decoded.IsInactive && !Decoded.Refusal.empty())
    return std::nullopt;
  return Decoded;
}
