// Every call of the SDK reports failure as an absl::Status whose message is fit to show a person.
#ifndef LATTE_ERRORS_H_
#define LATTE_ERRORS_H_

#include "absl/status/status.h"

namespace latte {

// What a caller can do about an error. The values are the exit statuses of the `latte` program.
enum class ErrorKind {
  kNone = 0,
  // A full disk, a file from a newer release, or a fault in Latte.
  kOther = 1,
  // A bad name, epoch or path, or an expired realm file.
  kBadInput = 2,
  // A key manager refused, or the file is for someone else or another realm.
  kDenied = 3,
  // The epoch has not begun. The message says when it will.
  kTooEarly = 4,
  // No replica answered, or all are sealed or busy. A later try may work.
  kUnavailable = 5,
  // A file or key failed its checks.
  kDamaged = 6,
};

ErrorKind KindOf(const absl::Status& status);

}  // namespace latte

#endif  // LATTE_ERRORS_H_
