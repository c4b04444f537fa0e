// Text that holds a secret. No branch or address here depends on the value of a digit.
#ifndef LATTE_SERVER_CUSTODY_SECRET_TEXT_H_
#define LATTE_SERVER_CUSTODY_SECRET_TEXT_H_

#include <optional>

#include "core/base/bytes.h"
#include "core/base/secret.h"

namespace latte::custody {

// Appends two lower-case digits for each byte.
void AppendHex(ByteView bytes, SecretBytes& text);
// Nothing unless `text` is an even number of lower-case hexadecimal digits.
std::optional<SecretBytes> ParseHex(ByteView text);

// The ASCII letters, in lower case, and digits of `text`, without those from a '#' to the end of
// its line. That leaves out whatever an editor, a mail program or UTF-16 puts around them.
SecretBytes LettersAndDigits(ByteView text);

}  // namespace latte::custody

#endif  // LATTE_SERVER_CUSTODY_SECRET_TEXT_H_
