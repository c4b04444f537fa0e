#include "server/audit/event.h"

#include <pwd.h>
#include <unistd.h>

#include <array>

#include "absl/strings/str_cat.h"

namespace latte::audit {
namespace {

std::string SystemUser() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(getuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? entry.pw_name : absl::StrCat(getuid());
}

}  // namespace

Event LocalEvent(std::string_view command, std::string detail) {
  return {.rpc = std::string(command),
          .outcome = std::string(kOk),
          .caller = absl::StrCat("local:", SystemUser()),
          .detail = std::move(detail)};
}

}  // namespace latte::audit
