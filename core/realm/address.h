#ifndef LATTE_CORE_REALM_ADDRESS_H_
#define LATTE_CORE_REALM_ADDRESS_H_

#include <string_view>

namespace latte {

// Whether `address` is a host name, IPv4 address or [IPv6 address], then a colon and a port.
bool IsHostAndPort(std::string_view address);

}  // namespace latte

#endif  // LATTE_CORE_REALM_ADDRESS_H_
