// The server splits a batch by hand, and must agree with protobuf about what is in it.
#include "absl/log/absl_check.h"
#include "proto/key_service.pb.h"
#include "server/rpc/wire.h"
#include "tests/fuzz/fixtures.h"
#include "tests/fuzz/target.h"

namespace latte::fuzz {
namespace {

bool ReadBatch(std::string_view input) {
  const grpc::Slice slice(input.data(), input.size());
  const absl::StatusOr<std::vector<std::string>> parts = SplitBatch(grpc::ByteBuffer(&slice, 1));
  v1::BatchExtractRequest whole;
  if (!Accepted(parts) || !whole.ParseFromString(input)) return false;
  ABSL_CHECK_EQ(std::ssize(*parts), whole.requests_size());
  for (int i = 0; i < whole.requests_size(); ++i) {
    v1::ExtractRequest part;
    ABSL_CHECK(part.ParseFromString((*parts)[i]));
    ABSL_CHECK(part.SerializeAsString() == whole.requests(i).SerializeAsString());
  }
  return true;
}

}  // namespace

Target Batches() {
  v1::BatchExtractRequest batch;
  for (const uint64_t epoch : {1, 2900}) batch.add_requests()->set_epoch(epoch);
  return {{{batch.SerializeAsString()}, ReadBatch}};
}

}  // namespace latte::fuzz
