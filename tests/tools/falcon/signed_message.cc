#include "tests/tools/falcon/signed_message.h"

#include <algorithm>

#include "core/schemes/falcon/verify.h"

namespace latte::falcon {

bool OpensSignedMessage(ByteView public_key, ByteView signed_message) {
  if (public_key.empty() || signed_message.size() < 2 + kSaltSize) return false;
  const Parameters& set = public_key[0] == kFalcon512.log_degree ? kFalcon512 : kFalcon1024;
  const size_t size = signed_message[0] << 8 | signed_message[1];
  const ByteView body = signed_message.subspan(2 + kSaltSize);
  if (size == 0 || size > body.size() || body.last(size)[0] != 0x20 + set.log_degree) return false;

  ByteView compressed = body.last(size - 1);
  std::optional<Polynomial> s2 = Decompress(set.degree(), compressed);
  if (!s2.has_value() || !compressed.empty()) return false;
  Signature signature{.salt = {}, .s2 = *std::move(s2)};
  std::ranges::copy(signed_message.subspan(2, kSaltSize), signature.salt.begin());
  return VerifyDecoded(set, public_key, body.first(body.size() - size), signature);
}

}  // namespace latte::falcon
