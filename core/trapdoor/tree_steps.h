// What ffSampling does at a node, to the two values that it pairs. V is double or a vector.
#ifndef LATTE_CORE_TRAPDOOR_TREE_STEPS_H_
#define LATTE_CORE_TRAPDOOR_TREE_STEPS_H_

#include "core/ring/complex.h"
#include "core/ring/fft_layers.h"

namespace latte::tree_steps {

// On the way down. It gives twice each part, which the leaves undo.
template <typename V>
LATTE_INLINE void Split(Complex<V> root, Complex<V>& even, Complex<V>& odd) {
  fft_layers::Butterfly<false>(root, even, odd);
}

// Shifts the even half's centres by L times the odd half's error, and keeps root * error. `skew`
// is scaled as those centres are.
template <typename V>
LATTE_INLINE void Condition(Complex<V> root, V skew, Complex<V>& even, Complex<V>& odd) {
  odd = odd * root;
  even = AddScaled(even, odd, skew);
}

// On the way up. It takes the shift of Condition out of the even half's error again.
template <typename V>
LATTE_INLINE void Merge(V skew, Complex<V>& even, Complex<V>& odd) {
  const Complex<V> first = AddScaled<V>(even, odd, 1 - skew);
  odd = AddScaled<V>(even, odd, -1 - skew);
  even = first;
}

}  // namespace latte::tree_steps

#endif  // LATTE_CORE_TRAPDOOR_TREE_STEPS_H_
