// Bech32 (BIP 173) without its limit on length, as age uses it. Not for secrets.
#ifndef LATTE_CLIENT_PLUGIN_BECH32_H_
#define LATTE_CLIENT_PLUGIN_BECH32_H_

#include <optional>
#include <string>
#include <string_view>

namespace latte::plugin {

// `prefix` and the result are in lower case.
std::string EncodeBech32(std::string_view prefix, std::string_view data);

// Nothing unless `text`, all in one case, is the encoding of some data under `prefix`.
std::optional<std::string> DecodeBech32(std::string_view prefix, std::string_view text);

}  // namespace latte::plugin

#endif  // LATTE_CLIENT_PLUGIN_BECH32_H_
