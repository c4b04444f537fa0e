// How the status page writes text and durations.
#ifndef LATTE_SERVER_METRICS_HTML_H_
#define LATTE_SERVER_METRICS_HTML_H_

#include <string>
#include <string_view>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace latte::metrics {

// Safe between tags and within a quoted attribute.
inline std::string Escaped(std::string_view text) {
  return absl::StrReplaceAll(
      text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

// Three significant digits, in milliseconds below a second.
inline std::string FormatSeconds(double seconds) {
  return seconds < 0.9995 ? absl::StrFormat("%.3g ms", seconds * 1000)
                          : absl::StrFormat("%.3g s", seconds);
}

}  // namespace latte::metrics

#endif  // LATTE_SERVER_METRICS_HTML_H_
