#ifndef LATTE_CORE_TRAPDOOR_LENGTH_REDUCTION_H_
#define LATTE_CORE_TRAPDOOR_LENGTH_REDUCTION_H_

#include "core/trapdoor/basis.h"

namespace latte {

// Subtracts from the last row the integer combination of the others that is nearest to its
// projection on them (Algorithm 6.3, lines 23 to 28). Not constant time.
void ReduceLastRow(Basis& basis);

}  // namespace latte

#endif  // LATTE_CORE_TRAPDOOR_LENGTH_REDUCTION_H_
