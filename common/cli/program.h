// What latte, latte-pkg and age-plugin-latte have in common as programs.
#ifndef LATTE_COMMON_CLI_PROGRAM_H_
#define LATTE_COMMON_CLI_PROGRAM_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace latte {

inline constexpr std::string_view kVersion = "0.2.0";

// 0 done, 2 bad usage or input, 3 denied or not a recipient, 4 too early, 5 unreachable, busy
// or sealed, 6 damaged data, 1 anything else.
int ExitStatus(const absl::Status& status);

// Prints "PROGRAM: message" on standard error if `status` is an error. Returns its exit status.
int ReportAndExitStatus(std::string_view program, const absl::Status& status);

}  // namespace latte

#endif  // LATTE_COMMON_CLI_PROGRAM_H_
