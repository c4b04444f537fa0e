#include "core/schemes/ntru_plus_sign/encoding.h"

#include <algorithm>

#include "core/ring/packing.h"
#include "core/schemes/ntru_plus_sign/arithmetic.h"
#include "core/schemes/ntru_plus_sign/rans.h"

namespace latte::ntru_plus_sign {
namespace {

int ResidueBits(const Parameters& set) { return std::bit_width<unsigned>(set.modulus); }

}  // namespace

Bytes EncodePublicKey(const Parameters& set, PolynomialView a) {
  Bytes encoded(PackedSize(set.degree, ResidueBits(set)));
  PackIntegers(a, ResidueBits(set), encoded);
  return encoded;
}

std::optional<Polynomial> DecodePublicKey(const Parameters& set, ByteView encoded) {
  if (encoded.size() != PackedSize(set.degree, ResidueBits(set))) return std::nullopt;
  Polynomial a = UnpackIntegers(set.degree, ResidueBits(set), encoded);
  if (2 * LargestMagnitude(a) > set.modulus) return std::nullopt;
  return a;
}

std::optional<Bytes> EncodeSignature(const Parameters& set, const Signature& signature) {
  Bytes encoded(set.signature_size);
  std::ranges::copy(signature.challenge_seed, encoded.begin());
  // The low bits of z1 are nearly uniform, so they go as they are.
  const std::span<uint8_t> rest =
      PackIntegers(signature.z1, set.dropped_bits, std::span(encoded).subspan(sizeof(Digest)));
  const Polynomial high =
      Map([step = set.step()](Lanes z1) LATTE_KERNEL { return NearestQuotient(z1, step); },
          signature.z1);

  RansEncoder encoder;
  if (!encoder.Prepend(set.hint_frequencies, signature.hint) ||
      !encoder.Prepend(set.response_frequencies, high)) {
    return std::nullopt;
  }
  const Bytes stream = std::move(encoder).Finish();
  if (stream.size() > rest.size()) return std::nullopt;
  std::ranges::copy(stream, rest.begin());
  return encoded;
}

std::optional<Signature> DecodeSignature(const Parameters& set, ByteView encoded) {
  if (encoded.size() != set.signature_size) return std::nullopt;
  Signature signature;
  std::ranges::copy(encoded.first<sizeof(Digest)>(), signature.challenge_seed.begin());
  ByteView rest = encoded.subspan(sizeof(Digest));
  const Polynomial low = UnpackIntegers(set.degree, set.dropped_bits, rest);

  RansDecoder decoder(rest);
  signature.z1 =
      Map([step = set.step()](Lanes high, Lanes low) LATTE_KERNEL { return high * step + low; },
          decoder.Read(set.response_frequencies, set.degree), low);
  signature.hint = decoder.Read(set.hint_frequencies, set.degree);
  if (!decoder.Finished()) return std::nullopt;
  return signature;
}

}  // namespace latte::ntru_plus_sign
