// It has no test framework, since that would bring the shared C++ library.
#include "absl/log/absl_check.h"
#include "google/protobuf/descriptor.h"
#include "proto/key_service.pb.h"

int main() {
  const auto is_registered = [] {
    return google::protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(
               "latte.v1.ExtractRequest") != nullptr;
  };
  latte::v1::ExtractRequest request, parsed;
  request.set_name("eng/alice@example.com");
  ABSL_CHECK(parsed.ParseFromString(request.SerializeAsString()));
  ABSL_CHECK_EQ(parsed.name(), request.name());
  ABSL_CHECK(!is_registered());

  ABSL_CHECK_EQ(request.GetTypeName(), "latte.v1.ExtractRequest");
  ABSL_CHECK(latte::v1::ExtractRequest::descriptor()->FindFieldByName("name") != nullptr);
  ABSL_CHECK(is_registered());
}
