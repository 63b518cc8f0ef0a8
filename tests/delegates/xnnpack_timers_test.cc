// Layouts that no real XNNPACK has must never be written to.

#include "opscope/delegates/xnnpack_timers.h"

#include <dlfcn.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "opscope/platform/clock.h"

namespace opscope::delegates {
namespace {

class Timers : public ::testing::Test {
 protected:
  Timers() { runtime_->is_profiling = 1; }

  // Whether the switch was off during the run.
  bool Run(bool notes_its_start = true) {
    timers_.Stop(&partition_);
    const bool was_off = runtime_->is_profiling == 0;
    if (!was_off && notes_its_start) {
      const uint64_t before = platform::MonotonicNs();
      while (platform::MonotonicNs() == before) continue;
      const auto now = static_cast<int64_t>(platform::MonotonicNs());
      runtime_->start_seconds = now / 1'000'000'000;
      runtime_->start_nanoseconds = now % 1'000'000'000;
    }
    timers_.Resume();
    EXPECT_EQ(runtime_->is_profiling, 1);
    return was_off;
  }

  void* const deleter_ = reinterpret_cast<void*>(&std::abort);
  const std::unique_ptr<runtime::XnnpackRuntime> runtime_ =
      std::make_unique<runtime::XnnpackRuntime>();
  std::array<void*, 8> partition_ = {deleter_, runtime_.get()};
  XnnpackTimers timers_;
};

TEST_F(Timers, StopOnlyAfterATrialRun) {
  for (const size_t place : {0, 3}) {
    for (const size_t order : {0, 1}) {
      partition_ = {};
      partition_[place + order] = deleter_;
      partition_[place + 1 - order] = runtime_.get();
      timers_ = {};
      timers_.Find(&partition_, "2.21.0");
      EXPECT_FALSE(Run());
      EXPECT_TRUE(Run());
    }
  }
}

TEST_F(Timers, NeverStopIfTheTrialFails) {
  timers_.Find(&partition_, "2.21.0");
  Run(/*notes_its_start=*/false);
  EXPECT_FALSE(Run() || Run());
}

TEST_F(Timers, NeverStopOnAnUnknownVersion) {
  for (const char* version : {"", "2.", "2.5.0", "2.22.0", "3.0.0"}) {
    timers_ = {};
    timers_.Find(&partition_, version);
    EXPECT_FALSE(Run() || Run()) << version;
  }
}

TEST_F(Timers, NonsenseInPlaceOfEitherPointerCannotFault) {
  const size_t page = sysconf(_SC_PAGESIZE);
  auto* pages =
      static_cast<char*>(mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memset(pages, 1, page);
  mprotect(pages + page, page, PROT_NONE);
  const auto closed = reinterpret_cast<uintptr_t>(pages + page);
  // The last two start in memory that can be read, and end outside it.
  for (const uintptr_t word :
       {uintptr_t{1}, uintptr_t{4096}, uintptr_t{0x5a5a5a5a5a5a}, ~uintptr_t{7},
        closed, closed - 16, closed - 67}) {
    auto* nonsense =
        reinterpret_cast<void*>(word);  // NOLINT(performance-no-int-to-ptr)
    partition_[1] = nonsense;
    timers_ = {};
    timers_.Find(&partition_, "2.21.0");
    EXPECT_FALSE(Run() || Run());
    timers_ = {};
    timers_.Find(nonsense, "2.21.0");
    timers_.Stop(nonsense);
    timers_.Resume();
  }
  EXPECT_EQ(std::count(pages, pages + page, 1), static_cast<ptrdiff_t>(page));
  munmap(pages, 2 * page);
}

TEST_F(Timers, NeverStopOnALiteRtThatHasReachedTfLitesNumbers) {
  void* library = dlopen(OPSCOPE_FUTURE_RUNTIME, RTLD_NOW);
  partition_[0] = dlsym(library, "LiteRtCreateEnvironment");
  ASSERT_NE(partition_[0], nullptr);
  for (const std::string_view version : {"2.4.1", "2.12.0", "2.21.0"}) {
    timers_ = {};
    timers_.Find(&partition_, version);
    Run();
    EXPECT_EQ(Run(), version == "2.4.1") << version;
  }
  dlclose(library);
}

TEST_F(Timers, NeverStopWithoutTheDeleter) {
  timers_.Find(&partition_, "2.21.0");
  Run();
  partition_[0] = nullptr;
  EXPECT_FALSE(Run());
  timers_ = {};
  timers_.Find(&partition_, "2.21.0");
  EXPECT_FALSE(Run() || Run());
}

}  // namespace
}  // namespace opscope::delegates
