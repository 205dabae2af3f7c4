// What every generated rule needs, beside the procedures that its record calls. The generator
// prints one class template for each record.
#ifndef LIGASE_RUNTIME_RULES_RULES_H
#define LIGASE_RUNTIME_RULES_RULES_H

#include "rules/Conditions.h"
#include "rules/Factorisation.h"
#include "rules/Lanes.h"
#include "rules/Legality.h"
#include "rules/WaitingSums.h"

#endif
