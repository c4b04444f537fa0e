// What a backup holds, in a form that belongs to neither database.
#ifndef LATTE_SERVER_BACKUP_ITEMS_H_
#define LATTE_SERVER_BACKUP_ITEMS_H_

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/time/time.h"
#include "server/store/entries.h"
#include "server/store/frames.h"
#include "server/store/state.h"

namespace latte::backup {

struct Manifest {
  // The department; empty for the root.
  std::string manager;
  absl::Time made_at;
};

struct KindedEntry {
  store::Kind kind;
  store::Entry entry;
};

using Item = std::variant<Manifest, KindedEntry, store::IssuedKey, store::AuditRow>;

std::string EncodeItem(const Item& item);
std::optional<Item> ParseItem(const store::Frame& frame);

// Adds items to a store, rows in batches.
class Loader {
 public:
  explicit Loader(store::Transaction& transaction) : transaction_(transaction) {}

  absl::Status Add(const Item& item);
  // Call after the last item.
  absl::Status Flush();

 private:
  store::Transaction& transaction_;
  std::vector<store::IssuedKey> keys_;
  std::vector<store::AuditRow> rows_;
};

}  // namespace latte::backup

#endif  // LATTE_SERVER_BACKUP_ITEMS_H_
