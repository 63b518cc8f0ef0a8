// What the operating system says about this process. What reads system files
// is never called in a steady inference.

#ifndef OPSCOPE_PLATFORM_SYSTEM_H_
#define OPSCOPE_PLATFORM_SYSTEM_H_

#include <array>
#include <cstdint>
#include <optional>

namespace opscope::platform {

// The start of a file; empty if it cannot be read.
class SmallFile {
 public:
  explicit SmallFile(const char* path) noexcept;
  const char* text() const { return text_.data(); }

 private:
  std::array<char, 128> text_ = {};
};

// Resident memory; on Apple's systems, the physical footprint.
std::optional<uint64_t> ProcessBytes() noexcept;

// As a report::UsageSample's fields.
struct MemoryUse {
  uint64_t peak_bytes = 0;
  uint64_t touched_bytes = 0;
};

// One system call, which reads no file.
MemoryUse ReadMemoryUse() noexcept;

// Random and never 0. A child of `fork` has another.
uint64_t LaunchId();

}  // namespace opscope::platform

#endif  // OPSCOPE_PLATFORM_SYSTEM_H_
