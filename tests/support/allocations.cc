#include "opscope/tests/support/allocations.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <new>

namespace opscope::test {
namespace {

thread_local AllocationWatch* current_watch = nullptr;

// Whether the nearest caller outside the C++ library is not this program.
bool IsForAnotherLibrary(void* caller) {
  const auto library_of = [](void* address) {
    dl_find_object found = {};
    _dl_find_object(address, &found);
    return found.dlfo_map_start;
  };
  static const void* const program =
      library_of(reinterpret_cast<void*>(&HeapBytes));
  static const void* const standard =
      library_of(reinterpret_cast<void*>(&std::get_new_handler));
  std::array<void*, 12> frames = {};
  if (library_of(caller) == standard) {
    void** const end = frames.data() + backtrace(frames.data(), frames.size());
    for (void** frame = std::find(frames.data(), end, caller);
         frame < end && library_of(caller) == standard; ++frame) {
      caller = *frame;
    }
  }
  return library_of(caller) != program;
}

}  // namespace

AllocationWatch::AllocationWatch(uint64_t fail_at, bool persist)
    : fail_at_(fail_at), persist_(persist) {
  current_watch = this;
}

AllocationWatch::~AllocationWatch() { current_watch = nullptr; }

bool AllocationWatch::Admit(void* caller) {
  AllocationWatch* watch = current_watch;
  if (watch == nullptr || IsForAnotherLibrary(caller)) return true;
  ++watch->count_;
  return watch->fail_at_ == 0 ||
         (watch->persist_ ? watch->count_ < watch->fail_at_
                          : watch->count_ != watch->fail_at_);
}

int64_t HeapBytes() {
  if (void* sanitizer =
          dlsym(RTLD_DEFAULT, "__sanitizer_get_current_allocated_bytes")) {
    return static_cast<int64_t>(reinterpret_cast<size_t (*)()>(sanitizer)());
  }
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<int64_t>(heap.uordblks + heap.hblkhd);
}

}  // namespace opscope::test

namespace {

void* Allocate(size_t size, void* caller) {
  void* memory = opscope::test::AllocationWatch::Admit(caller)
                     ? std::malloc(size)
                     : nullptr;
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

}  // namespace

void* operator new(size_t size) {
  return Allocate(size, __builtin_return_address(0));
}
void* operator new[](size_t size) {
  return Allocate(size, __builtin_return_address(0));
}
void* operator new(size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size);
}
void* operator new[](size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size);
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t /*size*/) noexcept {
  std::free(memory);
}
void operator delete[](void* memory, size_t /*size*/) noexcept {
  std::free(memory);
}

// The linker's --wrap sends this program's calls of calloc here.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void* __real_calloc(size_t count, size_t size);
extern "C" void* __wrap_calloc(size_t count, size_t size) {
  return opscope::test::AllocationWatch::Admit(__builtin_return_address(0))
             ? __real_calloc(count, size)
             : nullptr;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
