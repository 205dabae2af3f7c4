// Ligase for C++17 and later. docs/api.md is the manual. The other headers are parts of this one,
// and nothing in ligase::detail is for users.
#ifndef LIGASE_LIGASE_HPP
#define LIGASE_LIGASE_HPP

#if __cplusplus < 201703L
#error "<ligase/ligase.hpp> needs C++17; <ligase/ligase.h> serves older C++ and C"
#endif

#include "check.hpp"
#include "constant.hpp"
#include "custom.hpp"
#include "gradient.hpp"
#include "hessian.hpp"
#include "implicit.hpp"
#include "jacobian.hpp"
#include "marks.h"
#include "modes.hpp"
#include "products.hpp"
#include "pullback.hpp"
#include "sparse.hpp"
#include "tape.hpp"

#endif
