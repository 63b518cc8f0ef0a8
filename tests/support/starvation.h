// Fails each allocation in turn, alone and with all that follow it.

#ifndef OPSCOPE_TESTS_SUPPORT_STARVATION_H_
#define OPSCOPE_TESTS_SUPPORT_STARVATION_H_

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>

#include "opscope/tests/support/allocations.h"

namespace opscope::test {

// Runs code while an allocation fails.
using Starve = std::function<void(const std::function<void()>&)>;

// `scenario` calls its argument once.
inline void ForEachFailure(const std::function<void(const Starve&)>& scenario) {
  for (const bool persists : {false, true}) {
    uint64_t fail_at = 0;
    bool has_failed = true;
    while (has_failed && !::testing::Test::HasFailure()) {
      SCOPED_TRACE(++fail_at);
      scenario([&](const std::function<void()>& code) {
        const AllocationWatch watch(fail_at, persists);
        code();
        has_failed = watch.count() >= fail_at;
      });
    }
    EXPECT_GT(fail_at, 10U);
  }
}

}  // namespace opscope::test

#endif  // OPSCOPE_TESTS_SUPPORT_STARVATION_H_
