#ifndef LATTE_SERVER_CUSTODY_CONFIG_H_
#define LATTE_SERVER_CUSTODY_CONFIG_H_

#include <string>
#include <variant>

namespace latte::custody {

// 32 random bytes in hexadecimal. A new store creates the file if it is absent.
struct KeyFile {
  std::string path;
};

// Any `threshold` of `count` Shamir shares, which people hold.
struct Shares {
  int threshold;
  int count;
};

// A non-extractable AES-256 key on a PKCS#11 token. A new store creates the key if it is absent.
struct Token {
  std::string module;
  std::string token_label;
  std::string key_label;
  std::string pin_file;
};

// What guards the sealing key.
using Config = std::variant<KeyFile, Shares, Token>;

}  // namespace latte::custody

#endif  // LATTE_SERVER_CUSTODY_CONFIG_H_
