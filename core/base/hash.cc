#include "core/base/hash.h"

#include <openssl/sha.h>

#include <algorithm>

#include "absl/log/absl_check.h"
#include "core/base/secret.h"

namespace latte {
namespace {

std::array<uint8_t, 8> BigEndian(uint64_t number) {
  std::array<uint8_t, 8> bytes;
  for (int i = 0; i < 8; ++i) bytes[i] = static_cast<uint8_t>(number >> (56 - 8 * i));
  return bytes;
}

}  // namespace

struct LabelledHash::State : SHA512_CTX {};

LabelledHash::LabelledHash(std::string_view label) : state_(std::make_unique<State>()) {
  SHA512_Init(state_.get());
  Add(label);
}

LabelledHash::~LabelledHash() { Wipe(state_.get(), sizeof(State)); }

LabelledHash& LabelledHash::Add(ByteView field) {
  const auto length = BigEndian(field.size());
  SHA512_Update(state_.get(), length.data(), length.size());
  SHA512_Update(state_.get(), field.data(), field.size());
  return *this;
}

LabelledHash& LabelledHash::AddNumber(uint64_t number) { return Add(BigEndian(number)); }

void LabelledHash::FinishInto(std::span<uint8_t> out) {
  SecretArray<SHA512_DIGEST_LENGTH> whole;
  ABSL_CHECK(out.size() <= whole.size());
  SHA512_Final(whole.data(), state_.get());
  std::copy_n(whole.begin(), out.size(), out.begin());
}

Digest LabelledHash::Finish() {
  Digest digest;
  FinishInto(digest);
  return digest;
}

}  // namespace latte
