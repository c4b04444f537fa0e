#include "core/schemes/latte/public_key.h"

#include "absl/strings/str_cat.h"
#include "core/ring/packing.h"
#include "core/schemes/latte/public_key_values.h"

namespace latte {
namespace {

size_t EncodedSize(const Ring& ring) { return 2 * PackedSize(ring.degree(), ring.bits()); }

}  // namespace

absl::StatusOr<PublicKey> PublicKey::Parse(const ParameterSet& set, ByteView encoded) {
  const Ring& ring = RingOf(set);
  if (encoded.size() != EncodedSize(ring)) {
    return absl::DataLossError(absl::StrCat("a ", set.name, " public key has ", EncodedSize(ring),
                                            " bytes, not ", encoded.size()));
  }
  unsigned out_of_range = 0;
  Polynomial h = UnpackResidues(ring, encoded, out_of_range);
  Polynomial b = UnpackResidues(ring, encoded, out_of_range);
  if (out_of_range != 0) return absl::DataLossError("the public key has a value of q or more");
  return MakePublicKey(set, std::move(h), std::move(b));
}

const ParameterSet& PublicKey::set() const { return *values_->set; }

ByteView PublicKey::encoded() const { return values_->encoded; }

PublicKey MakePublicKey(const ParameterSet& set, Polynomial h, Polynomial b) {
  const Ring& ring = RingOf(set);
  Bytes encoded(EncodedSize(ring));
  PackResidues(ring, b, PackResidues(ring, h, encoded));
  const Digest digest = LabelledHash("latte/v1/public-key").Add(set.name).Add(encoded).Finish();
  return PublicKey(std::make_shared<const PublicKey::Values>(&set, std::move(h), std::move(b),
                                                             std::move(encoded), digest));
}

void HashIdentity(const Identity& identity, size_t level, LabelledHash& hash) {
  hash.Add(identity.realm);
  for (const IdentityPart& part : std::span(identity.path).first(level)) {
    hash.AddNumber(static_cast<uint64_t>(part.role)).Add(part.name).AddNumber(part.period);
  }
}

Polynomial IdentityPolynomial(const Ring& ring, const Identity& identity, size_t level) {
  LabelledHash hash("latte/v1/identity");
  HashIdentity(identity, level, hash);
  RandomStream stream = RandomStream::FromHash(hash);
  return ring.UniformVartime(stream);
}

PolynomialRow PublicRow(const PublicKey& public_key, const Identity& identity) {
  PolynomialRow row{public_key.values().h};
  for (size_t level = 1; level <= identity.level(); ++level) {
    row.push_back(IdentityPolynomial(RingOf(public_key.set()), identity, level));
  }
  return row;
}

}  // namespace latte
