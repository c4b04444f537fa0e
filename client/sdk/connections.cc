#include "client/sdk/connections.h"

#include <grpcpp/grpcpp.h>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "core/realm/epochs.h"
#include "core/realm/text.h"
#include "proto/key_service.grpc.pb.h"

namespace latte {
namespace {

using Clock = std::chrono::steady_clock;
using Stub = v1::KeyService::Stub;

constexpr std::chrono::seconds kReloadInterval(1);

void ToMessage(const KeyQuery& query, v1::ExtractRequest& request) {
  request.set_name(query.recipient.ToString());
  if (query.epoch) request.set_epoch(*query.epoch);
  if (query.generation) request.set_generation(*query.generation);
  request.set_realm_fingerprint(AsText(query.realm));
  request.set_recovery_reason(query.recovery_reason);
}

IssuedKey TakeKey(v1::ExtractResponse& response) {
  std::string& key = *response.mutable_key();
  IssuedKey issued = {response.epoch(), response.generation(), {key.begin(), key.end()}};
  Wipe(key.data(), key.size());
  return issued;
}

absl::StatusOr<IssuedKey> TakeKey(v1::BatchExtractResponse& response) {
  if (response.code() == 0) return TakeKey(*response.mutable_issued());
  return absl::Status(static_cast<absl::StatusCode>(response.code()), response.message());
}

std::vector<std::string> ToVector(const google::protobuf::RepeatedPtrField<std::string>& field) {
  return {field.begin(), field.end()};
}

}  // namespace

absl::Status CheckValidNow(const Certificate& certificate, const std::string& path) {
  const absl::Time now = absl::Now();
  if (now > certificate.not_after) {
    return absl::UnauthenticatedError(absl::StrCat("the certificate ", Printable(path),
                                                   " expired at ", FormatUtc(certificate.not_after),
                                                   "; get a new one"));
  }
  if (now + kClockSkew < certificate.not_before) {
    return absl::UnauthenticatedError(absl::StrCat("the certificate ", Printable(path),
                                                   " is not valid until ",
                                                   FormatUtc(certificate.not_before)));
  }
  return absl::OkStatus();
}

absl::Status Connections::LoadCredentials(std::unique_lock<std::mutex>& lock) {
  if (credentials_ && Clock::now() < next_reload_) return absl::OkStatus();
  next_reload_ = Clock::now() + kReloadInterval;
  if (!credentials_) {
    ABSL_ASSIGN_OR_RETURN(credentials_, TlsCredentials::Load(files_));
    return absl::OkStatus();
  }
  const absl::StatusOr<bool> changed = credentials_->Reload();
  // An open connection would go on presenting the old certificate.
  if (changed.value_or(false)) channels_.clear();
  if (std::exchange(last_reload_, changed.status()) != changed.status() && !changed.ok()) {
    lock.unlock();
    warn_(absl::StrCat("still using the earlier certificate: ", changed.status().message()));
    lock.lock();
  }
  return absl::OkStatus();
}

absl::StatusOr<Certificate> Connections::certificate() {
  std::unique_lock lock(mutex_);
  ABSL_RETURN_IF_ERROR(LoadCredentials(lock));
  return credentials_->certificate();
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> Connections::ChannelTo(const Endpoint& endpoint) {
  std::unique_lock lock(mutex_);
  ABSL_RETURN_IF_ERROR(LoadCredentials(lock));
  std::shared_ptr<grpc::Channel>& channel = channels_[{endpoint.address, endpoint.san}];
  if (channel == nullptr) {
    ABSL_RETURN_IF_ERROR(CheckValidNow(credentials_->certificate(), files_.certificate_file));
    channel = OpenChannel(*credentials_, endpoint.address, endpoint.san);
  }
  return channel;
}

template <typename Rpc>
absl::Status Connections::Call(const Endpoint& endpoint, Rpc rpc) {
  ABSL_ASSIGN_OR_RETURN(const std::shared_ptr<grpc::Channel> channel, ChannelTo(endpoint));
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + (endpoint.deadline - Clock::now()));
  Stub stub(channel);
  absl::Status status = FromGrpcStatus(rpc(stub, context));
  // A failed channel sits out a backoff of its own, and a hung one stays hung: start afresh.
  if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)) {
    const std::lock_guard lock(mutex_);
    const auto kept = channels_.find({endpoint.address, endpoint.san});
    if (kept != channels_.end() && kept->second == channel) channels_.erase(kept);
  }
  return status;
}

absl::StatusOr<std::string> Connections::GetRealm(const Endpoint& endpoint) {
  v1::GetRealmResponse response;
  ABSL_RETURN_IF_ERROR(Call(endpoint, [&](Stub& stub, grpc::ClientContext& context) {
    return stub.GetRealm(&context, {}, &response);
  }));
  return std::move(*response.mutable_realm_file());
}

absl::StatusOr<WhoAmIReply> Connections::WhoAmI(const Endpoint& endpoint) {
  v1::WhoAmIResponse response;
  ABSL_RETURN_IF_ERROR(Call(endpoint, [&](Stub& stub, grpc::ClientContext& context) {
    return stub.WhoAmI(&context, {}, &response);
  }));
  return WhoAmIReply{{response.manager(), ToVector(response.sans()), ToVector(response.roles()),
                      ToVector(response.names())},
                     absl::FromUnixSeconds(response.server_time())};
}

absl::StatusOr<IssuedKey> Connections::Extract(const Endpoint& endpoint, const KeyQuery& query) {
  v1::ExtractRequest request;
  ToMessage(query, request);
  v1::ExtractResponse response;
  ABSL_RETURN_IF_ERROR(Call(endpoint, [&](Stub& stub, grpc::ClientContext& context) {
    return stub.Extract(&context, request, &response);
  }));
  return TakeKey(response);
}

absl::Status Connections::BatchExtract(const Endpoint& endpoint,
                                       const std::vector<const KeyQuery*>& queries, OnKey on_key) {
  v1::BatchExtractRequest request;
  for (const KeyQuery* query : queries) ToMessage(*query, *request.add_requests());
  return Call(endpoint, [&](Stub& stub, grpc::ClientContext& context) {
    const auto stream = stub.BatchExtract(&context, request);
    std::vector<bool> answered(queries.size());
    for (v1::BatchExtractResponse response; stream->Read(&response);) {
      if (response.index() >= answered.size() || answered[response.index()]) continue;
      answered[response.index()] = true;
      on_key(response.index(), TakeKey(response));
    }
    return stream->Finish();
  });
}

}  // namespace latte
