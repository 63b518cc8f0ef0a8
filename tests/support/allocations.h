// Watches operator new and calloc, which is how opscope allocates.

#ifndef OPSCOPE_TESTS_SUPPORT_ALLOCATIONS_H_
#define OPSCOPE_TESTS_SUPPORT_ALLOCATIONS_H_

#include <cstdint>

namespace opscope::test {

// While it lives, counts this thread's allocations, apart from those of a
// runtime or another loaded library.
class AllocationWatch {
 public:
  // With `fail_at`, that allocation fails, counting from 1; with `persist`, so
  // do all later ones.
  explicit AllocationWatch(uint64_t fail_at = 0, bool persist = false);
  AllocationWatch(const AllocationWatch&) = delete;
  AllocationWatch& operator=(const AllocationWatch&) = delete;
  ~AllocationWatch();

  uint64_t count() const { return count_; }

  // Whether an allocation on behalf of `caller` may go ahead.
  static bool Admit(void* caller);

 private:
  uint64_t count_ = 0;
  const uint64_t fail_at_;
  const bool persist_;
};

// What the whole process has taken from the heap and not given back.
int64_t HeapBytes();

}  // namespace opscope::test

#endif  // OPSCOPE_TESTS_SUPPORT_ALLOCATIONS_H_
