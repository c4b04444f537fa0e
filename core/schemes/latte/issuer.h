// Latte's KeyGen, Delegate and Extract (Algorithms 6.2 to 6.4).
#ifndef LATTE_CORE_SCHEMES_LATTE_ISSUER_H_
#define LATTE_CORE_SCHEMES_LATTE_ISSUER_H_

#include <chrono>
#include <memory>

#include "absl/status/statusor.h"
#include "core/base/bytes.h"
#include "core/base/secret.h"
#include "core/schemes/latte/identity.h"
#include "core/schemes/latte/public_key.h"

namespace latte {

struct MasterKeys {
  PublicKey public_key;
  SecretBytes basis;
};

// Not constant time: run it where nobody else can measure the machine.
MasterKeys KeyGen(const ParameterSet& set);

// Where a delegation's time went, summed over its attempts.
struct DelegationCost {
  int attempts = 0;
  std::chrono::nanoseconds sampling{};
  std::chrono::nanoseconds ntru_solve{};
  std::chrono::nanoseconds reduction{};
};

// A key manager's verified basis with its ffLDL tree, in locked memory. Immutable, thread-safe
// and cheap to copy. Every call draws fresh randomness from the operating system.
class Issuer {
 public:
  struct State;

  // `manager` is the root, with the basis from KeyGen, or a department, with one from Delegate.
  // DataLoss if the basis fails a check: encoding, membership, determinant, norms or leaf widths.
  static absl::StatusOr<Issuer> Create(const PublicKey& public_key, const Identity& manager,
                                       ByteView basis);

  // The key of this manager's user `name`, already checked as Decryptor::Create will check it.
  absl::StatusOr<SecretBytes> Extract(std::string_view name, uint64_t epoch) const;

  // The basis of the department `name`. FailedPrecondition unless this is the root of a set that
  // can delegate.
  absl::StatusOr<SecretBytes> Delegate(std::string_view name, uint64_t generation,
                                       DelegationCost* cost = nullptr) const;

  const Identity& identity() const;

 private:
  explicit Issuer(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  std::shared_ptr<const State> state_;
};

}  // namespace latte

#endif  // LATTE_CORE_SCHEMES_LATTE_ISSUER_H_
