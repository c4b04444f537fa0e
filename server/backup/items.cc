#include "server/backup/items.h"

#include <utility>

#include "absl/functional/overload.h"
#include "absl/status/status_macros.h"

namespace latte::backup {
namespace {

using store::EncodeFrame;
using store::NumberField;
using store::ParseNumberField;

constexpr char kManifestFrame = 'M';
constexpr char kEntryFrame = 'E';
constexpr char kIssuedKeyFrame = 'K';
constexpr size_t kBatchRows = 512;

}  // namespace

std::string EncodeItem(const Item& item) {
  return std::visit(
      absl::Overload{
          [](const Manifest& manifest) {
            return EncodeFrame(
                kManifestFrame,
                {manifest.manager, NumberField(absl::ToUnixSeconds(manifest.made_at))});
          },
          [](const KindedEntry& stored) {
            return EncodeFrame(kEntryFrame, {NumberField(static_cast<uint64_t>(stored.kind)),
                                             stored.entry.name, stored.entry.value});
          },
          [](const store::IssuedKey& key) {
            return EncodeFrame(kIssuedKeyFrame,
                               {key.identity, NumberField(key.generation), NumberField(key.epoch)});
          },
          [](const store::AuditRow& row) { return store::EncodeAuditRowFrame(row); }},
      item);
}

std::optional<Item> ParseItem(const store::Frame& frame) {
  const auto text = [&](size_t field) { return std::string(frame.fields[field]); };
  const auto number = [&](size_t field) { return ParseNumberField(frame.fields[field]); };
  if (frame.Is(kManifestFrame, 2) && number(1)) {
    return Manifest{text(0), absl::FromUnixSeconds(static_cast<int64_t>(*number(1)))};
  }
  if (frame.Is(kEntryFrame, 3) && number(0) && std::in_range<int>(*number(0))) {
    return KindedEntry{static_cast<store::Kind>(*number(0)), {text(1), text(2)}};
  }
  if (frame.Is(kIssuedKeyFrame, 3) && number(1) && number(2)) {
    return store::IssuedKey{text(0), *number(1), *number(2)};
  }
  return store::ParseAuditRowFrame(frame);
}

absl::Status Loader::Add(const Item& item) {
  if (const auto* stored = std::get_if<KindedEntry>(&item)) {
    return store::Put(transaction_, stored->kind, stored->entry.name, stored->entry.value);
  }
  if (const auto* key = std::get_if<store::IssuedKey>(&item)) keys_.push_back(*key);
  if (const auto* row = std::get_if<store::AuditRow>(&item)) rows_.push_back(*row);
  return keys_.size() + rows_.size() < kBatchRows ? absl::OkStatus() : Flush();
}

absl::Status Loader::Flush() {
  ABSL_RETURN_IF_ERROR(store::AddIssuedKeys(transaction_, std::exchange(keys_, {})));
  return store::AddAuditRows(transaction_, std::exchange(rows_, {}));
}

}  // namespace latte::backup
