#ifndef LATTE_SERVER_RPC_BATCH_H_
#define LATTE_SERVER_RPC_BATCH_H_

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <mutex>
#include <set>

#include "proto/key_service.pb.h"
#include "server/rpc/backend.h"

namespace latte {

// The BatchExtract calls in progress. Each computes a few keys ahead of its reader, on the pool
// that single requests use, so a slow reader holds a little memory and no thread. Thread-safe.
class Batches {
 public:
  explicit Batches(Backend& backend) : backend_(backend) {}

  grpc::ServerWriteReactor<v1::BatchExtractResponse>* Start(grpc::CallbackServerContext& context,
                                                            const v1::BatchExtractRequest& request);
  // Frees the places of clients that have read nothing for Limits::stall.
  void CancelStalled();

 private:
  class Batch;

  Backend& backend_;
  std::mutex mutex_;
  std::set<Batch*> running_;
};

}  // namespace latte

#endif  // LATTE_SERVER_RPC_BATCH_H_
