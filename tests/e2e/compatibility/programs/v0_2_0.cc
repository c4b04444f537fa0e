// Uses what release 0.2.0 added to the C++ API. If this breaks, mend the SDK and leave this be.
#include <fstream>
#include <sstream>

#include "latte/client.h"
#include "latte/decrypt.h"
#include "latte/errors.h"
#include "latte/records.h"
#include "latte/rewrap.h"
#include "latte/sender.h"
#include "tests/e2e/compatibility/programs/expect.h"

namespace {

struct OneKey : latte::KeySource {
  explicit OneKey(latte::DecryptionKey held) : key(std::move(held)) {}
  absl::StatusOr<latte::DecryptionKey> KeyFor(const latte::FileRecipients& recipients) override {
    Expect(recipients.keys() == std::vector<latte::KeyInfo>{key.info()});
    Expect(recipients.Include(key));
    return key;
  }
  latte::DecryptionKey key;
};

void DecryptWithAHeldKey(const Given& given, const std::string& pem) {
  const auto key = Must(Must(latte::Client::Open({.profile = given.alice})).Extract());
  OneKey keys(Must<latte::DecryptionKey>(latte::DecryptionKey::Create(pem, key.info, *key.secret)));
  const auto sender = Must(latte::Sender::Open({.realm_pem = pem}));
  std::istringstream file(
      Must(sender.Encrypt({key.info.name}, "hello", {.epoch = key.info.epoch})));
  std::ostringstream plain;
  latte::IstreamSource source(file);
  latte::OstreamSink sink(plain);
  Expect(latte::DecryptWith(keys, source, sink).ok() && plain.str() == "hello");
}

void Rewrap(const Given& given) {
  const auto alice = Must(latte::Client::Open({.profile = given.alice}));
  const std::string path = given.empty + "/file.age";
  std::istringstream old(Must(alice.sender().Encrypt({"alice@example.com"}, "hello")));
  std::ofstream file(path, std::ios::binary);
  latte::IstreamSource source(old);
  latte::OstreamSink sink(file);
  Expect(alice.Rewrap(source, sink).ok());

  const latte::RewrapOptions options = {
      .recipients = {"bob@example.com"}, .name = "alice@example.com", .recovery_reason = ""};
  const latte::InPlaceOptions in_place = {
      .dry_run = false, .progress = [](uint64_t, uint64_t) { return absl::OkStatus(); }};
  for (const auto outcome : {latte::RewrapOutcome::kRewrapped, latte::RewrapOutcome::kCurrent}) {
    const latte::RewrapResult result = Must(alice.RewrapInPlace({path}, options, in_place)).at(0);
    Expect(result.path == path && result.outcome == outcome && result.error.ok() &&
           result.notes.empty());
  }
  const std::string rewrapped = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  Expect(Must(Must(latte::Client::Open({.profile = given.bob})).Decrypt(rewrapped)) == "hello");
}

void SignAndSeal(const Given& given) {
  const auto alice = Must(latte::Client::Open({.profile = given.alice}));
  const auto key = Must<latte::SenderKey>(alice.GetSenderKey(""));
  const std::string file = Must(alice.sender().Encrypt(
      {key.name()}, "hello",
      {.hide_recipients = true, .sign_with = key, .warn = [](std::string_view) {}}));
  std::istringstream stream(file);
  latte::IstreamSource source(stream);
  const auto info = Must(latte::Inspect(source));
  Expect(info.is_signed && info.hidden_recipients.size() == 1 && alice.realm().stanza_version == 2);
  latte::SignatureInfo seen;
  const auto keep = [&](const latte::SignatureInfo& signature) { seen = signature; };
  Expect(Must(alice.Decrypt(file, {.from = key.name(), .on_signed = keep})) == "hello");
  Expect(seen.name == key.name() && seen.realm == given.fingerprint && !seen.holder.empty() &&
         seen.signed_at < key.expires_at() && !seen.signing_key.empty());

  std::string stored;
  const latte::SaveDataKey save = [&](std::string_view /*id*/, std::string_view wrapped) {
    stored = wrapped;
    return absl::OkStatus();
  };
  const latte::LoadDataKey load = [&](std::string_view /*id*/) { return stored; };
  const latte::SealerOptions sealing = {.sign_with = [&] { return alice.GetSenderKey(); }};
  const latte::OpenerOptions opening = {
      .client = {.profile = given.alice}, .from = key.name(), .cached_keys = 1};
  const auto sealer =
      Must(latte::RecordSealer::Create(alice.sender(), {key.name()}, save, sealing));
  const std::string record = Must(sealer.Seal("hello", "row"));
  Expect(record.size() == 5 + latte::kRecordOverhead && record.size() < latte::kMaxRecordBytes);
  Expect(Must(Must(latte::RecordOpener::Create(load, opening)).Open(record, "row")) == "hello");
}

}  // namespace

int main(int, char** argv) {
  using latte::Sender;
  const Given given(argv);
  const std::string pem = (std::ostringstream() << std::ifstream(given.realm).rdbuf()).str();
  for (latte::SenderOptions options :
       {latte::SenderOptions{.realm_file = given.realm}, latte::SenderOptions{.realm_pem = pem},
        latte::SenderOptions{std::nullopt, std::nullopt, given.fingerprint, given.bob,
                             [](std::string_view) {}}}) {
    options.profile = given.bob;
    options.warn = [](std::string_view warning) { std::cerr << warning << "\n"; };
    Expect(Must<Sender>(Sender::Open(options)).realm().fingerprint == given.fingerprint);
    options.fingerprint = std::string(64, '0');
    Expect(latte::KindOf(Sender::Open(options).status()) == latte::ErrorKind::kDenied);
  }
  DecryptWithAHeldKey(given, pem);
  Rewrap(given);
  SignAndSeal(given);
  const latte::PasswordSource none = [](const std::string& file) -> absl::StatusOr<std::string> {
    return absl::NotFoundError(file);
  };
  Must<latte::Client>(latte::Client::Bootstrap({.certificate_file = given.bob + "/cert.pem"},
                                               {.profile = given.bob}, none));
  Must(latte::Client::Open({.profile = given.bob, .refresh_interval = std::chrono::minutes(10)}));
  const auto bob = Must<latte::Client>(latte::Client::Open({.profile = given.bob}));
  Expect(Must<latte::UserKey>(bob.Extract({.counter = 0})).info.counter == 0);
  Expect(bob.realm().directory_serial == 0 && bob.realm().ancestors.empty());
  const Sender one = Must(Sender::FromRealmPem(pem));
  const latte::CombineOptions combine = {.threshold = 1, .warn = [](std::string_view) {}};
  Expect(Must<Sender>(Sender::Combine({one, one}, combine)).realm().name == one.realm().name);
  const auto client = Must(latte::Client::Open({.profile = given.bob}));
  const latte::PartnerOptions own = {given.realm, std::nullopt, given.fingerprint, "", "", ""};
  Expect(latte::KindOf(client.AddPartner(own, none).status()) == latte::ErrorKind::kBadInput);
  Expect(Must<std::vector<latte::PartnerInfo>>(client.ListPartners()).empty());
  Expect(latte::KindOf(client.RemovePartner("nobody")) == latte::ErrorKind::kBadInput);
  std::cout << "done\n";
}
