// Every record, for the generator.

include "Formula.td"

include "Blas1.td"
include "Blas2.td"
include "Blas3.td"
include "Extensions.td"
include "LapackSystems.td"
include "LapackSpectra.td"
include "LapackOrthogonal.td"
include "LapackAuxiliary.td"
include "LapackSylvester.td"
include "LapackSchur.td"
include "LapackEigenvectors.td"
include "Others.td"
include "Math.td"
include "Special.td"
