// The rules, as the generator prints them: one class template for each record.
#ifndef LIGASE_RUNTIME_RULES_H
#define LIGASE_RUNTIME_RULES_H

#include "Operand.h"
#include "Product.h"
#include "Triangular.h"

#include "Rules.inc"

#endif
