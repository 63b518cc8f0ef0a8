// NumPy's .npz files, which are ZIP archives of .npy files.

#ifndef OPSCOPE_CLI_NPZ_H_
#define OPSCOPE_CLI_NPZ_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "opscope/cli/npy.h"

namespace opscope::cli {

struct NamedArray {
  std::string name;
  Array array;
};

bool IsNpz(std::string_view file);

// In the order in which they were saved. Together they may have `limit` bytes.
// Throws analysis::Error, naming `path`.
std::vector<NamedArray> ParseNpz(std::string_view file, const std::string& path,
                                 size_t limit);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_NPZ_H_
