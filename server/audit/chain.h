#ifndef LATTE_SERVER_AUDIT_CHAIN_H_
#define LATTE_SERVER_AUDIT_CHAIN_H_

#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/audit/record.h"
#include "server/store/state.h"
#include "server/store/store.h"

namespace latte::audit {

// Adds to one chain, a transaction at a time. Not thread-safe.
class Chain {
 public:
  Chain(store::Store& store, std::string name) : store_(store), name_(std::move(name)) {}

  absl::Status Append(std::span<const std::string> bodies, std::span<const store::IssuedKey> keys);

  // Signs the heads, of all chains, that have moved since this last did. Does nothing if no event
  // is among them. That a replica signs for the others is what shows when one's chain is removed.
  absl::Status Checkpoint(const CheckpointKey& key);

 private:
  // Runs `add`, which moves on the head that it is given, and commits.
  absl::Status Extend(absl::FunctionRef<absl::Status(store::Transaction&, Head&)> add);
  absl::Status AddRows(store::Transaction& transaction, std::span<const std::string> bodies,
                       Head& head) const;
  // Empty unless a checkpoint is due.
  absl::StatusOr<Heads> UnsignedHeads();

  store::Store& store_;
  const std::string name_;
  Head head_;
  Heads signed_;
};

}  // namespace latte::audit

#endif  // LATTE_SERVER_AUDIT_CHAIN_H_
