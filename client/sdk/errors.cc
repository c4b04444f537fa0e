#include "latte/errors.h"

#include "core/realm/program.h"

namespace latte {

ErrorKind KindOf(const absl::Status& status) { return static_cast<ErrorKind>(ExitStatus(status)); }

}  // namespace latte
