#include "tests/constant_time/timing.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>
#include <vector>

#include "core/base/random.h"

namespace latte {
namespace {

struct Measurement {
  double nanoseconds;
  int input_class;
};

double WelchT(std::span<const Measurement> measurements) {
  double count[2] = {}, mean[2] = {}, squares[2] = {};
  for (const auto [time, side] : measurements) {
    const double step = time - mean[side];
    mean[side] += step / ++count[side];
    squares[side] += step * (time - mean[side]);
  }
  // A cut that leaves out one class altogether has separated them.
  if (count[0] < 2 || count[1] < 2) return INFINITY;
  const double variance =
      squares[0] / count[0] / (count[0] - 1) + squares[1] / count[1] / (count[1] - 1);
  return variance == 0 ? 0 : std::abs(mean[0] - mean[1]) / std::sqrt(variance);
}

}  // namespace

double TimingLeak(size_t runs, const std::function<void(int)>& prepare,
                  const std::function<void()>& run) {
  RandomStream random = RandomStream::FromSystem();
  std::vector<Measurement> measurements(runs);
  for (Measurement& measurement : measurements) measurement.input_class = random.Next64() % 2;
  for (Measurement& measurement : measurements) {
    prepare(measurement.input_class);
    const auto start = std::chrono::steady_clock::now();
    run();
    measurement.nanoseconds =
        std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
  }

  std::ranges::stable_sort(measurements, {}, &Measurement::nanoseconds);
  double worst = 0;
  for (const double kept : {0.5, 0.75, 0.9, 0.99, 1.0}) {
    worst =
        std::max(worst, WelchT(std::span(measurements).first(static_cast<size_t>(kept * runs))));
  }
  std::cout << runs << " runs, median " << measurements[runs / 2].nanoseconds
            << " ns, |t| = " << worst << '\n';
  return worst;
}

}  // namespace latte
