#include "server/metrics/charts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "absl/strings/str_cat.h"
#include "core/realm/epochs.h"
#include "server/metrics/html.h"

namespace latte::metrics {
namespace {

// The style sheet has a colour for each position.
constexpr std::array<std::string_view, 5> kParts = {"Sampling", "NTRU solve", "Reduction", "Queue",
                                                    "Checks, sealing and audit"};

std::array<double, kParts.size()> PartsOf(const Delegation& delegation) {
  const DelegationCost& cost = delegation.cost;
  const Monitor::Duration named =
      cost.sampling + cost.ntru_solve + cost.reduction + delegation.queue_wait;
  return {Seconds(cost.sampling), Seconds(cost.ntru_solve), Seconds(cost.reduction),
          Seconds(delegation.queue_wait), std::max(Seconds(delegation.whole - named), 0.0)};
}

std::string Segment(size_t colour, double share, std::string_view title) {
  return absl::StrFormat(R"(<i class="c%d" style="width:%.2f%%" title="%s"></i>)", colour,
                         100 * share, title);
}

// The arguments of these two are markup.
std::string Row(std::string_view label, std::string_view segments, std::string_view value) {
  return absl::StrCat("<tr><th scope=\"row\">", label, "</th><td class=\"bar\"><div>", segments,
                      "</div></td><td>", value, "</td></tr>\n");
}

std::string Chart(std::string_view caption, std::string_view rows) {
  return absl::StrCat("<table class=\"chart\"><caption>", caption, "</caption>\n", rows,
                      "</table>\n");
}

std::string DelegationRow(const Delegation& delegation, double longest) {
  const auto parts = PartsOf(delegation);
  std::string segments;
  for (size_t i = 0; i < parts.size(); ++i) {
    segments +=
        Segment(i, parts[i] / longest, absl::StrCat(kParts[i], ": ", FormatSeconds(parts[i])));
  }
  const int attempts = delegation.cost.attempts;
  return Row(absl::StrCat(Escaped(delegation.department), "<small>", FormatUtc(delegation.finished),
                          "</small>"),
             segments,
             absl::StrCat(FormatSeconds(Seconds(delegation.whole)), "<small>", attempts,
                          attempts == 1 ? " attempt" : " attempts", "</small>"));
}

std::string BucketLabel(std::span<const Distribution::Bucket> buckets, size_t index) {
  if (std::isinf(buckets[index].upper_bound)) {
    return "over " + FormatSeconds(buckets[index - 1].upper_bound);
  }
  return "up to " + FormatSeconds(buckets[index].upper_bound);
}

// The first bucket with which `share` of the observations are counted.
size_t BucketOf(const Distribution& distribution, double share) {
  size_t index = 0;
  for (uint64_t seen = distribution.buckets[0].count;
       seen == 0 || static_cast<double>(seen) < share * static_cast<double>(distribution.count);) {
    seen += distribution.buckets[++index].count;
  }
  return index;
}

}  // namespace

std::string DelegationChart(const std::deque<Delegation>& delegations) {
  const double longest = Seconds(std::ranges::max(delegations, {}, &Delegation::whole).whole);
  std::string legend;
  for (size_t i = 0; i < kParts.size(); ++i) {
    absl::StrAppendFormat(&legend, R"(<span><i class="c%d"></i>%s</span> )", i, kParts[i]);
  }
  std::string rows;
  for (const Delegation& delegation : delegations) rows += DelegationRow(delegation, longest);
  return Chart(legend, rows);
}

std::string LastDelegationChart(Monitor::Duration duration) {
  const std::string time = FormatSeconds(Seconds(duration));
  return Chart("How long the root took to compute this department's basis",
               Row("newest basis", Segment(0, 1, time), time));
}

std::string LatencyChart(const Distribution& distribution) {
  const auto& buckets = distribution.buckets;
  const auto tallest =
      static_cast<double>(std::ranges::max(buckets, {}, &Distribution::Bucket::count).count);
  std::string rows;
  for (size_t i = BucketOf(distribution, 0); i <= BucketOf(distribution, 1); ++i) {
    const std::string count = absl::StrCat(buckets[i].count);
    rows += Row(BucketLabel(buckets, i),
                Segment(0, static_cast<double>(buckets[i].count) / tallest, count), count);
  }
  std::string caption =
      absl::StrCat("Keys issued since the start: ", distribution.count, " &middot; mean ",
                   FormatSeconds(distribution.sum / static_cast<double>(distribution.count)));
  for (const int percent : {50, 95, 99}) {
    absl::StrAppend(&caption, " &middot; p", percent, " ",
                    BucketLabel(buckets, BucketOf(distribution, percent / 100.0)));
  }
  return Chart(caption, rows);
}

}  // namespace latte::metrics
