// NIST's format for known answers: cases made of "name = value" lines.
#ifndef LATTE_TESTS_TOOLS_FALCON_RESPONSE_FILE_H_
#define LATTE_TESTS_TOOLS_FALCON_RESPONSE_FILE_H_

#include <istream>
#include <map>
#include <string>

#include "core/base/bytes.h"

namespace latte {

struct ResponseCase {
  // Empty if the field is missing or is not hexadecimal.
  Bytes Hex(const std::string& name) const;

  std::map<std::string, std::string> fields;
};

// A case ends where one of its names comes again. Comments and lines without "=" are skipped.
std::vector<ResponseCase> ReadResponseFile(std::istream& in);

}  // namespace latte

#endif  // LATTE_TESTS_TOOLS_FALCON_RESPONSE_FILE_H_
