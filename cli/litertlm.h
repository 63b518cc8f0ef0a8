// LiteRT-LM's container, which holds TFLite models beside a tokenizer.

#ifndef OPSCOPE_CLI_LITERTLM_H_
#define OPSCOPE_CLI_LITERTLM_H_

#include <string>
#include <string_view>

namespace opscope::cli {

bool IsLiteRtLm(std::string_view file);

// The model that prefills and decodes, or else the first. Throws
// analysis::Error, naming `path`.
std::string_view FindLanguageModel(std::string_view file,
                                   const std::string& path);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_LITERTLM_H_
