// Every record, for the generator.

include "Formula.td"

include "Blas1.td"
include "Blas2.td"
include "Blas3.td"
include "Lapack.td"
include "Math.td"
