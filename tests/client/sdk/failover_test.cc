#include "client/sdk/failover.h"

#include <set>

#include "tests/core/realm/fixtures.h"

namespace latte {
namespace {

using Clock = std::chrono::steady_clock;

class Replicas : public testing::Test {
 protected:
  // Each replica answers as `answers_` says, and otherwise is down.
  absl::Status Call(Failover& failover, int rounds = 1) {
    asked_.clear();
    const auto attempt = [&](const std::string& address, Deadline deadline) {
      asked_.push_back(address);
      last_deadline_ = deadline;
      return answers_.contains(address) ? answers_[address] : absl::UnavailableError("down");
    };
    return failover.Call(manager_, deadline_, attempt, rounds);
  }

  ManagerEntry manager_ = {.department = "eng", .addresses = {"a:1", "b:1", "c:1"}};
  Deadline deadline_ = Clock::now() + std::chrono::hours(1);
  std::map<std::string, absl::Status> answers_;
  std::vector<std::string> asked_;
  Deadline last_deadline_;
  Failover failover_;
};

TEST_F(Replicas, TheOneThatAnsweredIsAskedFirstNextTime) {
  answers_["b:1"] = absl::OkStatus();
  ASSERT_TRUE(Call(failover_).ok());
  for (int i = 0; i < 20; ++i) {
    ASSERT_TRUE(Call(failover_).ok());
    EXPECT_EQ(asked_, std::vector<std::string>{"b:1"});
  }
}

TEST_F(Replicas, NewClientsSpreadOverThem) {
  std::set<std::string> first;
  for (int i = 0; i < 100; ++i) {
    Failover fresh;
    Call(fresh).IgnoreError();
    first.insert(asked_.front());
  }
  EXPECT_EQ(first.size(), 3U);
}

TEST_F(Replicas, ARefusalIsFinal) {
  for (const std::string& address : manager_.addresses)
    answers_[address] = absl::PermissionDeniedError("no");
  EXPECT_TRUE(Fails(Call(failover_, 5), absl::StatusCode::kPermissionDenied, "no"));
  EXPECT_EQ(asked_.size(), 1U);
}

TEST_F(Replicas, ABrokenOneIsLeftForOneThatWorks) {
  answers_["a:1"] = absl::OkStatus();
  ASSERT_TRUE(Call(failover_).ok());
  answers_ = {{"a:1", absl::InternalError("broken")}, {"b:1", absl::OkStatus()}};
  EXPECT_TRUE(Call(failover_).ok());
  EXPECT_TRUE(Call(failover_).ok());
  EXPECT_EQ(asked_, std::vector<std::string>{"b:1"});
}

TEST_F(Replicas, ABrokenOneIsAskedOnlyOnce) {
  answers_["a:1"] = absl::InternalError("broken");
  EXPECT_TRUE(Fails(Call(failover_, 2), absl::StatusCode::kUnavailable, "a:1: broken"));
  EXPECT_EQ(asked_.size(), 5U);
  answers_["b:1"] = answers_["c:1"] = absl::InternalError("broken");
  EXPECT_TRUE(Fails(Call(failover_, 5), absl::StatusCode::kInternal, "broken"));
  EXPECT_EQ(asked_.size(), 3U);
}

TEST_F(Replicas, GivingUpSaysWhatEachSaid) {
  answers_["c:1"] = absl::ResourceExhaustedError("queue full");
  const absl::Status status = Call(failover_, 2);
  EXPECT_EQ(asked_.size(), 6U);
  EXPECT_TRUE(Fails(status, absl::StatusCode::kUnavailable, "department eng is busy"));
  EXPECT_TRUE(Fails(status, absl::StatusCode::kUnavailable, "b:1: down\n  c:1: queue full"));
}

TEST_F(Replicas, OnlyALoneReplicaGetsTheWholeDeadline) {
  Call(failover_).IgnoreError();
  EXPECT_LT(last_deadline_, deadline_);
  manager_.addresses.resize(1);
  Call(failover_).IgnoreError();
  EXPECT_EQ(last_deadline_, deadline_);
  deadline_ = Clock::now();
  EXPECT_TRUE(Fails(Call(failover_, 5), absl::StatusCode::kUnavailable, "unreachable"));
  EXPECT_TRUE(asked_.empty());
}

TEST(RandomDelay, CoversItsRangeAndNoMore) {
  std::set<int64_t> seen;
  for (int i = 0; i < 300; ++i) seen.insert(RandomDelay(std::chrono::milliseconds(3)).count());
  EXPECT_EQ(seen, (std::set<int64_t>{0, 1, 2, 3}));
}

}  // namespace
}  // namespace latte
