// Fixed secret spectra that one loop reads together. They take turns, a cache line each, so that
// the loop reads memory in order. Laid end to end, they would all fall in the same cache sets.
#ifndef LATTE_CORE_TRAPDOOR_WOVEN_SPECTRA_H_
#define LATTE_CORE_TRAPDOOR_WOVEN_SPECTRA_H_

#include <algorithm>

#include "core/ring/complex.h"
#include "core/ring/polynomial.h"

namespace latte {

inline constexpr size_t kLineSize = 2 * kLanes;
using Line = Vector<double, kLineSize>;

class WovenSpectra {
 public:
  // Gives the first Line of each spectrum in turn, then the second of each, and so on.
  struct Reader {
    LATTE_INLINE Complex<Line> Next() {
      next += 2 * kLineSize;
      return {Load<Line>(next - 2 * kLineSize), Load<Line>(next - kLineSize)};
    }

    const double* next;
  };

  explicit WovenSpectra(const PolynomialRow& spectra) : data_(spectra.size() * spectra[0].size()) {
    double* out = data_.data();
    for (size_t i = 0, count = spectra[0].size() / 2; i < count; i += kLineSize) {
      for (const Polynomial& spectrum : spectra) {
        for (const size_t at : {i, count + i}) out = std::copy_n(&spectrum[at], kLineSize, out);
      }
    }
  }

  Reader Read() const { return {data_.data()}; }

 private:
  LockedVector<double> data_;
};

}  // namespace latte

#endif  // LATTE_CORE_TRAPDOOR_WOVEN_SPECTRA_H_
