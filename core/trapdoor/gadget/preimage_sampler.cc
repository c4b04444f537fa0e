#include "core/trapdoor/gadget/preimage_sampler.h"

#include <atomic>
#include <thread>

#include "absl/log/absl_check.h"
#include "core/ring/modulus.h"
#include "core/trapdoor/gadget/combine.h"
#include "core/trapdoor/gadget/coset_sampler.h"

namespace latte::gadget {

PreimageSampler::PreimageSampler(Trapdoor trapdoor, PolynomialView a)
    : perturbation_(std::move(trapdoor)), a_(CopyOf(a)) {
  ABSL_CHECK(a.size() == parameters().degree());
}

// target - A p, in coefficients. A p = (1, a)(top - T bottom) + g bottom, and T bottom is at hand,
// so this takes two transforms and not k + 3.
Polynomial PreimageSampler::Remainder(PolynomialView target, const Perturbation& p) const {
  const Ring& ring = parameters().ring();
  Polynomial factor = p.top[1], remainder = CopyOf(target);
  AddMultiple(-1, p.image[1], factor);
  ring.ToNtt(factor);
  ring.SubtractProduct(factor, a_, remainder);
  ring.FromNtt(remainder);
  RunKernel([&p, mod = Modulus(ring.modulus()), base = parameters().base(),
             out = PolynomialSpan(remainder)]() LATTE_KERNEL {
    for (size_t i = 0; i < out.size(); i += kBatchSize) {
      Batch sum = 0;
      for (size_t j = p.bottom.size(); j-- > 0;) {
        sum = mod.Reduce(MulAdd(sum, Batch(base), Load<Batch>(&p.bottom[j][i])));
      }
      sum += Load<Batch>(&p.top[0][i]) - Load<Batch>(&p.image[0][i]);
      Store(mod.Reduce(Load<Batch>(&out[i]) - sum), &out[i]);
    }
  });
  return remainder;
}

PolynomialRow PreimageSampler::Sample(PolynomialView target, RandomStream& random) const {
  ABSL_CHECK(target.size() == parameters().degree());
  Perturbation p = perturbation_.Sample(random);
  const PolynomialRow z = SampleCoset(parameters(), Remainder(target, p), random);
  const PolynomialPair image = perturbation_.trapdoor().Times(z);

  PolynomialRow x;
  for (size_t row = 0; row < 2; ++row) {
    AddMultiple(1, image[row], x.emplace_back(std::move(p.top[row])));
  }
  for (size_t i = 0; i < z.size(); ++i)
    AddMultiple(1, z[i], x.emplace_back(std::move(p.bottom[i])));
  WipeStack();
  return x;
}

std::vector<PolynomialRow> PreimageSampler::SampleBatch(const PolynomialRow& targets,
                                                        size_t threads) const {
  std::vector<PolynomialRow> preimages(targets.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    RandomStream random = RandomStream::FromSystem();
    for (size_t i = next++; i < targets.size(); i = next++)
      preimages[i] = Sample(targets[i], random);
  };
  {
    std::vector<std::jthread> workers;
    for (size_t i = 1; i < std::min(threads, targets.size()); ++i) workers.emplace_back(work);
    work();
  }
  return preimages;
}

}  // namespace latte::gadget
