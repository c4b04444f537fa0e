// Uses one Client from many threads, with the profile in $LATTE_HOME. Unlike the Python tests, it
// can run under ThreadSanitizer.
#include <gtest/gtest.h>

#include <string>
#include <thread>
#include <vector>

#include "latte/client.h"

namespace latte {
namespace {

void UseEveryCall(const Client& client, uint64_t epoch) {
  // Long enough for the cipher to get a thread of its own.
  const std::string plaintext(300'000, static_cast<char>(epoch));
  const std::string file =
      client.sender().Encrypt({"alice@example.com"}, plaintext, {.epoch = epoch}).value();
  EXPECT_TRUE(client.Decrypt(file).value() == plaintext);

  const UserKey key = client.Extract({.epoch = epoch}).value();
  EXPECT_EQ(key.info.epoch, epoch);
  EXPECT_FALSE(key.secret->empty());
  const auto batch = client.ExtractBatch({{.epoch = epoch}, {.name = "bob@example.com"}}).value();
  EXPECT_EQ(batch[0].value().info, key.info);
  EXPECT_TRUE(absl::IsPermissionDenied(batch[1].status()));

  EXPECT_EQ(client.WhoAmI().value().front().department, "eng");
  EXPECT_EQ(client.RefreshRealm().value().fingerprint, key.info.realm);
  EXPECT_TRUE(client.ListKeys().ok());
  EXPECT_TRUE(client.PruneKeys([&](const KeyInfo& cached) { return cached == key.info; }).ok());
}

TEST(Client, IsSharedByThreads) {
  const Client client = Client::Open({.timeout = std::chrono::minutes(2)}).value();
  std::vector<std::jthread> threads(6);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (uint64_t epoch = 1; epoch <= 4; ++epoch) UseEveryCall(client, epoch);
    });
  }
}

}  // namespace
}  // namespace latte
