#include "tests/tools/falcon/response_file.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/strip.h"

namespace latte {

Bytes ResponseCase::Hex(const std::string& name) const {
  const auto field = fields.find(name);
  std::string bytes;
  if (field == fields.end() || !absl::HexStringToBytes(field->second, &bytes)) return {};
  return {bytes.begin(), bytes.end()};
}

std::vector<ResponseCase> ReadResponseFile(std::istream& in) {
  std::vector<ResponseCase> cases;
  for (std::string raw; std::getline(in, raw);) {
    const std::string_view line = absl::StripPrefix(raw, "\xEF\xBB\xBF");
    const size_t equals = line.find('=');
    const std::string name(absl::StripAsciiWhitespace(line.substr(0, equals)));
    if (equals == std::string_view::npos || name.starts_with('#')) continue;
    if (cases.empty() || cases.back().fields.contains(name)) cases.emplace_back();
    cases.back().fields[name] = absl::StripAsciiWhitespace(line.substr(equals + 1));
  }
  return cases;
}

}  // namespace latte
