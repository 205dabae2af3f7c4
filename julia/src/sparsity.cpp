// The search, the colouring and the check of include/ligase/sparse, on sweeps that Julia makes.
// sparsity.jl compiles this when it is first needed. All numbers cross as doubles.
#include <ligase/sparse/plan.hpp>

namespace sparse = ligase::detail::sparse;

namespace {

/// As `SparseProblem` in sparsity.jl.
struct problem {
  int rows, cols;
  /// By side. A side has no sweeps if its width is 0, and no sets if they have no bits.
  int widths[2], set_bits[2];
  int set_width;
};

/// Fills the outputs from the seeds, which both lie lane after lane. It returns 0 if it has failed.
using host_sweep = int (*)(void *host, int side, int is_of_sets, const double *seeds,
                           double *outputs);

class host_sweeper {
public:
  using real = double;

  explicit host_sweeper(const problem &given) : given(given) {}

  int rows() const { return given.rows; }
  int cols() const { return given.cols; }
  bool has(sparse::side from) const { return width(from, sparse::sweep_kind::narrow) > 0; }
  int set_bits(sparse::side from) const { return given.set_bits[static_cast<int>(from)]; }

  int width(sparse::side from, sparse::sweep_kind kind) const {
    if (kind == sparse::sweep_kind::narrow)
      return given.widths[static_cast<int>(from)];
    return kind == sparse::sweep_kind::sets ? given.set_width : 0;
  }

  sparse::lanes<double> &lanes_of(sparse::side from, sparse::sweep_kind kind) {
    storage &own = storage_of(from, kind);
    if (own.all.seeds.empty()) {
      own.all.outputs = divide(own.outputs, width(from, kind), sparse::count_outputs(*this, from));
      own.all.seeds = divide(own.seeds, width(from, kind), sparse::count_inputs(*this, from));
    }
    return own.all;
  }

  void sweep(sparse::side from, sparse::sweep_kind kind) {
    storage &own = storage_of(from, kind);
    if (!run(host, static_cast<int>(from), kind == sparse::sweep_kind::sets, own.seeds.data(),
             own.outputs.data()))
      throw std::runtime_error("a sweep has failed");
  }

  void disown_seeds() {
    for (storage &each : storages)
      each.all.owner = nullptr;
  }

  host_sweep run = nullptr;
  void *host = nullptr;

private:
  struct storage {
    sparse::lanes<double> all;
    std::vector<double> seeds, outputs;
  };

  static std::vector<double *> divide(std::vector<double> &whole, std::size_t lanes,
                                      std::size_t length) {
    whole.resize(lanes * length);
    std::vector<double *> parts(lanes);
    for (std::size_t lane = 0; lane < lanes; ++lane)
      parts[lane] = whole.data() + lane * length;
    return parts;
  }

  storage &storage_of(sparse::side from, sparse::sweep_kind kind) {
    return storages[2 * static_cast<int>(from) + (kind == sparse::sweep_kind::sets)];
  }

  problem given;
  std::array<storage, 4> storages;
};

struct kept_plan {
  host_sweeper sweeps;
  sparse::plan planned;
  std::string error;
};

/// As `SparseOutcome` in sparsity.jl.
struct outcome {
  /// Null unless it has failed.
  const char *error;
  const int *starts, *indices;
  int has_searched, colours;
};

/// No exception may pass into Julia.
template <class Step> outcome attempt(kept_plan &kept, host_sweep run, void *host, Step step) {
  kept.sweeps.run = run;
  kept.sweeps.host = host;
  try {
    const bool has_searched = step();
    const sparse::index_lists &pattern = *kept.planned.pattern();
    return {nullptr, pattern.starts.data(), pattern.indices.data(), has_searched,
            kept.planned.colour_count()};
  } catch (const std::exception &error) {
    kept.error = error.what();
    return {kept.error.c_str(), nullptr, nullptr, 0, 0};
  }
}

} // namespace

extern "C" {

void *ligase_sparse_create(const problem *given) {
  return new (std::nothrow) kept_plan{host_sweeper(*given), {}, {}};
}

void ligase_sparse_destroy(void *plan) { delete static_cast<kept_plan *>(plan); }

void ligase_sparse_update(void *plan, host_sweep run, void *host, void *result) {
  kept_plan &kept = *static_cast<kept_plan *>(plan);
  *static_cast<outcome *>(result) =
      attempt(kept, run, host, [&] { return kept.planned.update(kept.sweeps); });
}

void ligase_sparse_evaluate(void *plan, host_sweep run, void *host, double *values, void *result) {
  kept_plan &kept = *static_cast<kept_plan *>(plan);
  *static_cast<outcome *>(result) = attempt(kept, run, host, [&] {
    kept.planned.evaluate(kept.sweeps, values);
    return false;
  });
}
}
