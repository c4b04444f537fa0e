#include "core/schemes/latte/encryption.h"

#include <openssl/mem.h>

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "core/base/constant_time.h"
#include "core/ring/packing.h"
#include "core/sampler/binomial.h"
#include "core/schemes/latte/public_key_values.h"
#include "core/schemes/latte/secret_keys.h"
#include "core/schemes/latte/seed_coding.h"

namespace latte {
namespace {

// The message under the seed's pad, or the other way round.
Message Pad(const Seed& seed, ByteView message) {
  Message padded;
  LabelledHash("latte/v1/pad").Add(seed).FinishInto(padded);
  for (size_t i = 0; i < padded.size(); ++i) padded[i] ^= message[i];
  return padded;
}

bool IsUser(const Identity& identity) {
  return !identity.path.empty() && identity.path.back().role == IdentityPart::Role::kUser &&
         std::all_of(identity.path.begin(), identity.path.end() - 1, [](const IdentityPart& part) {
           return part.role == IdentityPart::Role::kDepartment;
         });
}

}  // namespace

struct Encryptor::State {
  size_t level() const { return public_row.size() - 1; }

  // The part of encryption that decryption repeats. Passes C_h, then C_1 to C_l, as NTT values to
  // `take`, and writes the rounded C_b.
  template <typename Take>
  void EncryptSeed(const Seed& seed, ByteView padded, Take take, std::span<uint8_t> last) const {
    LabelledHash hash("latte/v1/coins");
    RandomStream coins = RandomStream::FromHash(hash.Add(recipient).Add(seed).Add(padded));
    Polynomial e(ring.degree()), c(ring.degree());
    SampleBinomial(coins, e);
    ring.ToNtt(e);
    for (const Polynomial& a : public_row) {
      SampleBinomial(coins, c);
      ring.ToNtt(c);
      ring.AddProduct(a, e, c);
      take(c);
    }
    Polynomial mask = ring.Product(public_key.values().b, e);
    ring.FromNtt(mask);
    SampleBinomial(coins, c);
    HideSeed(ring, seed, mask, c, last);
  }

  const Ring& ring;
  PublicKey public_key;
  PolynomialRow public_row;
  // Binds the coins to the set, the public key and the whole path.
  Digest recipient;
};

struct Decryptor::State {
  std::shared_ptr<const Encryptor::State> encryptor;
  // t_1 to t_(l + 1), as NTT values.
  PolynomialRow key;
};

size_t CiphertextSize(const ParameterSet& set, size_t level) {
  return sizeof(Message) + (level + 1) * PackedSize(set.degree, std::bit_width(set.modulus)) +
         set.degree;
}

absl::StatusOr<Encryptor> Encryptor::Create(const PublicKey& public_key, const Identity& user) {
  const ParameterSet& set = public_key.set();
  if (!IsUser(user)) return absl::InvalidArgumentError("the identity is not a user's");
  if (user.level() > set.max_level) {
    return absl::InvalidArgumentError(
        absl::StrCat(set.name, " has no users at level ", user.level()));
  }
  LabelledHash recipient("latte/v1/recipient");
  HashIdentity(user, user.level(), recipient.Add(public_key.values().digest));
  return Encryptor(std::make_shared<const State>(RingOf(set), public_key,
                                                 PublicRow(public_key, user), recipient.Finish()));
}

Bytes Encryptor::Encrypt(const Message& message) const {
  const Ring& ring = state_->ring;
  Seed seed;
  SystemRandom(seed);
  const Message padded = Pad(seed, message);
  Bytes ciphertext(CiphertextSize(state_->public_key.set(), state_->level()));
  std::span<uint8_t> rest(std::ranges::copy(padded, ciphertext.begin()).out, ciphertext.end());
  state_->EncryptSeed(
      seed, padded, [&](PolynomialView c) { rest = PackResidues(ring, c, rest); },
      rest.last(ring.degree()));
  WipeStack();
  // A ciphertext is made to be published.
  Declassify(ciphertext.data(), ciphertext.size());
  return ciphertext;
}

absl::StatusOr<Decryptor> Decryptor::Create(const PublicKey& public_key, const Identity& user,
                                            ByteView user_key) {
  ABSL_ASSIGN_OR_RETURN(Encryptor encryptor, Encryptor::Create(public_key, user));
  ABSL_ASSIGN_OR_RETURN(PolynomialRow key, DecodeUserKey(public_key.set(), user.level(), user_key));
  const Encryptor::State& state = *encryptor.state_;
  const bool valid =
      IsValidUserKey(public_key.set(), ViewsOf(state.public_row), public_key.values().b, key);
  key.erase(key.begin());
  for (Polynomial& t : key) state.ring.ToNtt(t);
  WipeStack();
  if (!valid) return absl::DataLossError("the key is not a valid key for this identity");
  return Decryptor(std::make_shared<const State>(std::move(encryptor.state_), std::move(key)));
}

absl::StatusOr<Message> Decryptor::Decrypt(ByteView ciphertext) const {
  constexpr std::string_view kFailure = "the ciphertext is damaged, or is not for this key";
  const Encryptor::State& encryptor = *state_->encryptor;
  const Ring& ring = encryptor.ring;
  if (ciphertext.size() != CiphertextSize(encryptor.public_key.set(), encryptor.level())) {
    return absl::DataLossError(kFailure);
  }
  const ByteView padded = ciphertext.first(sizeof(Message));
  ByteView rest = ciphertext.subspan(padded.size());

  unsigned faults = 0;
  PolynomialRow received;
  Polynomial mask(ring.degree());
  for (const Polynomial& t : state_->key) {
    ring.AddProduct(received.emplace_back(UnpackResidues(ring, rest, faults)), t, mask);
  }
  ring.FromNtt(mask);
  const Seed seed = DecodeSeed(ring, Unmask(ring, rest, std::move(mask)));

  SecretBytes last(ring.degree());
  auto next = received.begin();
  encryptor.EncryptSeed(
      seed, padded, [&](PolynomialView c) { faults |= Differs(c, *next++); }, last);
  faults |= CRYPTO_memcmp(last.data(), rest.data(), last.size());
  Message message = Pad(seed, padded);
  WipeStack();
  // The caller learns whether decryption failed, though never where.
  if (Declassified(faults != 0)) return absl::DataLossError(kFailure);
  return message;
}

}  // namespace latte
