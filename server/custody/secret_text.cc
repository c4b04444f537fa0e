#include "server/custody/secret_text.h"

#include "core/base/constant_time.h"

namespace latte::custody {
namespace {

// All ones if first <= value <= last, and otherwise zero.
int Within(int value, int first, int last) {
  int mask = ((first - 1 - value) & (value - last - 1)) >> 31;
  asm("" : "+r"(mask));  // Keeps the compiler from turning the mask back into a branch.
  return mask;
}

uint8_t ToDigit(int nibble) { return '0' + nibble + (Within(nibble, 10, 15) & ('a' - '0' - 10)); }

// Clears `valid` for anything but a digit.
int FromDigit(int digit, int& valid) {
  const int decimal = Within(digit, '0', '9');
  const int letter = Within(digit, 'a', 'f');
  valid &= decimal | letter;
  return (decimal & (digit - '0')) | (letter & (digit - 'a' + 10));
}

}  // namespace

void AppendHex(ByteView bytes, SecretBytes& text) {
  for (const uint8_t byte : bytes)
    text.insert(text.end(), {ToDigit(byte >> 4), ToDigit(byte & 15)});
}

std::optional<SecretBytes> ParseHex(ByteView text) {
  SecretBytes bytes(text.size() / 2);
  int valid = text.size() % 2 == 0 ? -1 : 0;
  for (size_t i = 0; i < bytes.size(); ++i) {
    const int high = FromDigit(text[2 * i], valid);
    bytes[i] = high << 4 | FromDigit(text[2 * i + 1], valid);
  }
  // Whether the whole text is well formed says nothing of a well-formed secret.
  if (Declassified(valid) == 0) return std::nullopt;
  return bytes;
}

SecretBytes LettersAndDigits(ByteView text) {
  SecretBytes kept;
  bool in_comment = false;
  for (const uint8_t byte : text) {
    const int lower = byte | (Within(byte, 'A', 'Z') & 0x20);
    // This branch shows where the digits are, and not what they are.
    if (Declassified(Within(lower, '0', '9') | Within(lower, 'a', 'z')) != 0) {
      if (!in_comment) kept.push_back(lower);
      continue;
    }
    const uint8_t separator = Declassified(byte);  // No part of the secret.
    if (separator == '#' || separator == '\n' || separator == '\r') in_comment = separator == '#';
  }
  return kept;
}

}  // namespace latte::custody
