#include "opscope/report/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace opscope::report {

[[gnu::hot]] uint64_t HashBytes(const void* data, size_t size, uint64_t seed) {
  return XXH64(data, size, seed);
}

}  // namespace opscope::report
