#ifndef LATTE_SERVER_METRICS_RPC_NAMES_H_
#define LATTE_SERVER_METRICS_RPC_NAMES_H_

#include <string>
#include <vector>

namespace latte::metrics {

// The methods of the key service and the admin service.
std::vector<std::string> RpcNames();

}  // namespace latte::metrics

#endif  // LATTE_SERVER_METRICS_RPC_NAMES_H_
