#ifndef LATTE_TESTS_TOOLS_FALCON_SIGNED_MESSAGE_H_
#define LATTE_TESTS_TOOLS_FALCON_SIGNED_MESSAGE_H_

#include "core/base/bytes.h"

namespace latte::falcon {

// Verifies a message in the framing of NIST's API (section 3.11.6), under a key of either degree:
// the signature's length (2 bytes, big-endian), the salt, the message, and the signature, which
// is the byte 0x20 + log2 n and the compressed s2 without padding.
bool OpensSignedMessage(ByteView public_key, ByteView signed_message);

}  // namespace latte::falcon

#endif  // LATTE_TESTS_TOOLS_FALCON_SIGNED_MESSAGE_H_
