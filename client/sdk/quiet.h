#ifndef LATTE_CLIENT_SDK_QUIET_H_
#define LATTE_CLIENT_SDK_QUIET_H_

namespace latte {

// Keeps gRPC's log off standard error unless GRPC_VERBOSITY asks for it: its failures come back
// as statuses. It changes Abseil's logging for the whole process, so the SDK never calls it.
void QuietLibraries();

}  // namespace latte

#endif  // LATTE_CLIENT_SDK_QUIET_H_
