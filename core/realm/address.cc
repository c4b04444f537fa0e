#include "core/realm/address.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "core/realm/names.h"

namespace latte {

bool IsHostAndPort(std::string_view address) {
  const size_t colon = address.rfind(':');
  if (colon == 0 || colon > kMaxNameBytes) return false;
  std::string_view host = address.substr(0, colon);
  const std::string_view digits = address.substr(colon + 1);
  const bool ipv6 = host.starts_with('[') && host.ends_with(']');
  if (ipv6) host = host.substr(1, host.size() - 2);
  const auto in_host = [ipv6](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_' || (ipv6 && c == ':');
  };
  uint32_t port = 0;
  return !host.empty() && std::ranges::all_of(host, in_host) &&
         std::ranges::all_of(digits, absl::ascii_isdigit) && absl::SimpleAtoi(digits, &port) &&
         port >= 1 && port <= 65535;
}

}  // namespace latte
