#ifndef LATTE_TESTS_CORE_SCHEMES_SIGNATURE_FRESH_SIGNER_H_
#define LATTE_TESTS_CORE_SCHEMES_SIGNATURE_FRESH_SIGNER_H_

#include "core/schemes/signature/signer.h"

namespace latte {

inline Signer FreshSigner(
    const SignatureScheme& scheme = *FindSignatureScheme(kDefaultSignatureScheme).value()) {
  return Signer::Create(scheme, Signer::GenerateKey(scheme)).value();
}

}  // namespace latte

#endif  // LATTE_TESTS_CORE_SCHEMES_SIGNATURE_FRESH_SIGNER_H_
