// Tests that use this run on SQLite, or on PostgreSQL if $LATTE_TEST_POSTGRES is its connection
// string, as in tests/e2e/storage/replicas_test.py.
#ifndef LATTE_TESTS_SERVER_STORE_TEST_STORE_H_
#define LATTE_TESTS_SERVER_STORE_TEST_STORE_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <string_view>

#include "absl/log/check.h"
#include "absl/status/statusor.h"
#include "server/store/connection.h"
#include "server/store/store.h"

namespace latte {

// A path that nothing has yet.
std::string FreshPath(std::string_view name);

// Where no store is yet.
store::Config FreshStoreConfig();
std::unique_ptr<store::Store> OpenStore(const store::Config& config = FreshStoreConfig());
std::unique_ptr<store::Connection> Connect(const store::Config& config);

// Does to the database what the product never would.
void Tamper(store::Store& store, std::string_view sql, store::Parameters parameters = {});

template <typename T>
T Must(absl::StatusOr<T> result) {
  CHECK_OK(result.status());
  return *std::move(result);
}

inline absl::Status StatusOf(absl::Status status) { return status; }
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER(Succeeds, "") {
  *result_listener << StatusOf(arg);
  return StatusOf(arg).ok();
}

MATCHER_P2(Fails, code, words, "") {
  *result_listener << StatusOf(arg);
  return StatusOf(arg).code() == code && StatusOf(arg).message().find(words) != std::string::npos;
}

}  // namespace latte

#endif  // LATTE_TESTS_SERVER_STORE_TEST_STORE_H_
