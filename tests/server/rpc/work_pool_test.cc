#include "server/rpc/work_pool.h"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <atomic>
#include <latch>

namespace latte {
namespace {

TEST(WorkPool, UsesEveryThreadThenQueuesThenRefuses) {
  std::atomic<int> done = 0;
  std::latch all_running(3);
  std::latch release(1);
  {
    WorkPool pool({.threads = 3, .queue = 2});
    for (int i = 0; i < 3; ++i) {
      ASSERT_TRUE(pool.TrySubmit([&] {
        all_running.count_down();
        release.wait();
      }));
    }
    all_running.wait();
    EXPECT_TRUE(pool.TrySubmit([&] { ++done; }));
    EXPECT_TRUE(pool.TrySubmit([&] { ++done; }));
    EXPECT_FALSE(pool.TrySubmit([&] { done += 100; }));
    pool.Submit([&] { ++done; });
    EXPECT_EQ(pool.waiting(), 3);
    release.count_down();
  }
  EXPECT_EQ(done, 3);
}

TEST(WorkPool, OnlyBackgroundThreadsYield) {
  const int own = getpriority(PRIO_PROCESS, 0);
  int background = own;
  WorkPool({.threads = 1, .queue = 0, .background = true}).Submit([&] {
    background = getpriority(PRIO_PROCESS, 0);
  });
  EXPECT_EQ(background, std::min(own + 10, 19));
  EXPECT_EQ(getpriority(PRIO_PROCESS, 0), own);
}

}  // namespace
}  // namespace latte
