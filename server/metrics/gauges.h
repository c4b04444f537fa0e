#ifndef LATTE_SERVER_METRICS_GAUGES_H_
#define LATTE_SERVER_METRICS_GAUGES_H_

#include <prometheus/registry.h>

#include "server/metrics/snapshot.h"

namespace latte::metrics {

// Adds the series that describe the present. Each scrape uses a new registry, so that a series
// goes away with what it describes.
void AddGauges(const Snapshot& snapshot, prometheus::Registry& registry);

}  // namespace latte::metrics

#endif  // LATTE_SERVER_METRICS_GAUGES_H_
