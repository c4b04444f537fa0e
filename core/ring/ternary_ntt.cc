#include "core/ring/ternary_ntt.h"

#include "core/ring/ntt.h"

namespace latte {
namespace {

constexpr size_t kBlock = kTernaryPartSize, kBlocks = 6;

// Block k is the remainder by x^128 - rho^kFactors[k], where rho = psi^128 has order 18. The first
// three factors multiply to x^384 - omega, and the others to its conjugate.
constexpr size_t kFactors[kBlocks] = {1, 7, 13, 5, 11, 17};
// The table starts with the powers of rho, and then has the roots of each block.
constexpr size_t kRhoPowers = 18, kOmega = 3, kCubeRoot = 6;

PolynomialView BlockRoots(PolynomialView roots, size_t block) {
  const size_t size = (roots.size() - kRhoPowers) / kBlocks;
  return roots.subspan(kRhoPowers + block * size, size);
}

// The values of x[0] + x[1] y + x[2] y^2 at the three cube roots of 1, where 1 + y + y^2 = 0.
LATTE_INLINE void EvaluateAtCubeRoots(Modulus mod, Lanes cube_root, Lanes* x) {
  const Lanes turned = mod.Multiply(x[1] - x[2], cube_root);
  const Lanes sum = x[0] + x[1] + x[2], second = x[0] - x[2] + turned;
  x[2] = x[0] - x[1] - turned;
  x[1] = second;
  x[0] = sum;
}

// Substitutes rho^exponent y for y.
LATTE_INLINE void Twist(Modulus mod, PolynomialView roots, size_t exponent, Lanes* x) {
  x[1] = mod.Multiply(x[1], Lanes(roots[exponent]));
  x[2] = mod.Multiply(x[2], Lanes(roots[2 * exponent]));
}

// Lets `step` change the six values that have the same place in their blocks.
template <typename Step>
void AcrossBlocks(PolynomialSpan a, Step step) {
  RunKernel([=]() LATTE_KERNEL {
    for (size_t i = 0; i < kBlock; i += kLanes) {
      Lanes x[kBlocks];
#pragma unroll
      for (size_t k = 0; k < kBlocks; ++k) x[k] = Load(&a[k * kBlock + i]);
      step(x);
#pragma unroll
      for (size_t k = 0; k < kBlocks; ++k) Store(x[k], &a[k * kBlock + i]);
    }
  });
}

}  // namespace

std::vector<double> ArrangeTernaryNttRoots(PolynomialView powers) {
  std::vector<double> roots, turned(kBlock);
  for (size_t i = 0; i < kRhoPowers; ++i) roots.push_back(powers[i * kBlock]);
  for (const size_t factor : kFactors) {
    // psi^9 is a root of x^128 + 1, and psi^(factor - 9) turns those roots into this block's. The
    // layer whose butterflies are h apart uses the odd multiples of h, and x^h turns h times.
    for (size_t i = 0; i < kBlock; ++i) {
      turned[i] = powers[(9 * i + (i & -i) * (kTernaryOrder + factor - 9)) % kTernaryOrder];
    }
    const std::vector<double> block = ArrangeNttRoots(turned);
    roots.insert(roots.end(), block.begin(), block.end());
  }
  return roots;
}

void ForwardTernaryNtt(Modulus mod, PolynomialView roots, PolynomialSpan a) {
  AcrossBlocks(a, [=](Lanes* x) LATTE_KERNEL {
#pragma unroll
    for (size_t k = 0; k < 3; ++k) {
      // x^384 is omega in the first half, and 1 - omega in the second.
      const Lanes low = mod.Reduce(x[k]), high = mod.Reduce(x[3 + k]);
      const Lanes product = mod.Multiply(high, Lanes(roots[kOmega]));
      x[k] = low + product;
      x[3 + k] = low + high - product;
    }
#pragma unroll
    for (size_t half = 0; half < kBlocks; half += 3) {
      Twist(mod, roots, kFactors[half], x + half);
      EvaluateAtCubeRoots(mod, roots[kCubeRoot], x + half);
    }
  });
  for (size_t k = 0; k < kBlocks; ++k) {
    const PolynomialSpan block = a.subspan(k * kBlock, kBlock);
    ForwardNtt(mod, BlockRoots(roots, k), block, block);
  }
}

void InverseTernaryNtt(Modulus mod, PolynomialView roots, double scale, PolynomialSpan a) {
  for (size_t k = 0; k < kBlocks; ++k) {
    InverseNtt(mod, BlockRoots(roots, k), scale, a.subspan(k * kBlock, kBlock));
  }
  // This table has the inverse of omega, which is 1 - omega.
  const double omega = mod.Reduce(1 - roots[kOmega]), gap = mod.Reduce(1 - 2 * omega);
  AcrossBlocks(a, [=](Lanes* x) LATTE_KERNEL {
#pragma unroll
    for (size_t half = 0; half < kBlocks; half += 3) {
      EvaluateAtCubeRoots(mod, roots[kCubeRoot], x + half);
      Twist(mod, roots, kFactors[half], x + half);
    }
#pragma unroll
    for (size_t k = 0; k < 3; ++k) {
      // The scale has left a third of each remainder, and gap^2 = -3.
      const Lanes high = mod.Multiply(x[k] - x[3 + k], Lanes(gap));
      x[k] = mod.Reduce(3 * x[k] - mod.Multiply(high, Lanes(omega)));
      x[3 + k] = mod.Reduce(high);
    }
  });
}

}  // namespace latte
