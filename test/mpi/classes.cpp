// In C++ the calls are invokes, the datatypes come from traits, and the buffers are containers.
// RUN: env LIGASE_STRICT=1 %mpicxx -O2 -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX %s -o %t
// RUN: %mpirun 3 %t

#include "ranks.h"

#include <complex>
#include <stdexcept>
#include <vector>

template <class T> MPI_Datatype datatype();
template <> MPI_Datatype datatype<double>() { return MPI_DOUBLE; }
template <> MPI_Datatype datatype<int>() { return MPI_INT; }
template <> MPI_Datatype datatype<std::complex<double>>() { return MPI_CXX_DOUBLE_COMPLEX; }

class Ring {
public:
  Ring() { MPI_Comm_dup(WORLD, &comm); }
  ~Ring() { MPI_Comm_free(&comm); }

  template <class T> __attribute__((noinline)) std::vector<T> shift(const std::vector<T> &out) {
    std::vector<T> in(out.size());
    std::vector<MPI_Request> requests(2);
    MPI_Irecv(in.data(), in.size(), datatype<T>(), previous, 0, comm, &requests[0]);
    MPI_Isend(out.data(), out.size(), datatype<T>(), next, 0, comm, &requests[1]);
    if (MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE) != MPI_SUCCESS)
      throw std::runtime_error("cannot shift");
    return in;
  }

private:
  MPI_Comm comm;
};

CASE(containers) {
  Ring ring;
  std::vector<double> y = ring.shift(std::vector<double>(x, x + 4));
  const std::vector<int> who = ring.shift(std::vector<int>{rank + 1});
  const auto z = ring.shift(std::vector<std::complex<double>>{{y[0], x[5]}});
  try {
    MPI_Allreduce(MPI_IN_PLACE, y.data(), 2, MPI_DOUBLE, MPI_SUM, WORLD);
    if (rank == 1)
      throw std::domain_error("one rank takes another path");
    y[0] *= x[6];
  } catch (const std::domain_error &) {
    y[1] *= x[7];
  }
  return score(4, y.data()) * who[0] + std::norm(z[0]);
}

int main() {
  start();
  CHECK(containers);
  return finish();
}
