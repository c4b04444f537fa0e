// The body of an age file: chunks of 64 KiB, each sealed on its own.
#ifndef LATTE_CLIENT_AGE_PAYLOAD_H_
#define LATTE_CLIENT_AGE_PAYLOAD_H_

#include "absl/status/status.h"
#include "client/age/io.h"
#include "client/age/keys.h"

namespace latte::age {

inline constexpr size_t kChunkBytes = 64 * 1024;

// Both do their I/O on the calling thread and, for a long stream, the cipher on a second one.
absl::Status SealPayload(const Key& payload_key, BufferedReader& plaintext, Sink& out);
// Writes every authentic chunk up to the first fault, which is DataLoss.
absl::Status OpenPayload(const Key& payload_key, BufferedReader& payload, Sink& out);

}  // namespace latte::age

#endif  // LATTE_CLIENT_AGE_PAYLOAD_H_
