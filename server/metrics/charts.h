// The status page's charts. They are tables with bars in them, so they need no script and a
// screen reader can read them.
#ifndef LATTE_SERVER_METRICS_CHARTS_H_
#define LATTE_SERVER_METRICS_CHARTS_H_

#include <deque>
#include <string>

#include "server/metrics/snapshot.h"

namespace latte::metrics {

// A bar for each delegation, divided by phase. There must be at least one.
std::string DelegationChart(const std::deque<Delegation>& delegations);

// One undivided bar, which is all that a department knows.
std::string LastDelegationChart(Monitor::Duration duration);

// A bar for each bucket, from the first in use to the last. There must be at least one.
std::string LatencyChart(const Distribution& distribution);

}  // namespace latte::metrics

#endif  // LATTE_SERVER_METRICS_CHARTS_H_
