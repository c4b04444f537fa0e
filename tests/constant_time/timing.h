// Timing tests after dudect (Reparaz, Balasch and Verbauwhede): they see what taint cannot, such as
// instructions whose time depends on their operands. They need a quiet machine, so each is a
// cc_binary.
#ifndef LATTE_TESTS_CONSTANT_TIME_TIMING_H_
#define LATTE_TESTS_CONSTANT_TIME_TIMING_H_

#include <functional>

namespace latte {

// A larger |t| is a leak.
inline constexpr double kTimingLimit = 5;

// Times `run` in random order for two classes of input. Before each run, untimed, `prepare(0)` or
// `prepare(1)` sets up the input; it should do the same work for both, into the same memory.
// Returns, and prints, the largest |t| of Welch's test over several cuts of the slow outliers.
double TimingLeak(size_t runs, const std::function<void(int)>& prepare,
                  const std::function<void()>& run);

}  // namespace latte

#endif  // LATTE_TESTS_CONSTANT_TIME_TIMING_H_
