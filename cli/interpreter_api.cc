#include "opscope/cli/interpreter_api.h"

#include <fmt/format.h>

#include <algorithm>

#include "opscope/analysis/model/error.h"

namespace opscope::cli {

using analysis::Error;

void InterpreterApi::AddMessage(std::string line) {
  constexpr size_t kMaxMessageBytes = 4096;
  if (messages_.size() > kMaxMessageBytes) return;
  std::replace(line.begin(), line.end(), '\n', ' ');
  messages_ += (messages_.empty() ? "" : " ") + line;
}

void InterpreterApi::Fail(const std::string& what) {
  const std::string messages = TakeMessages();
  constexpr std::string_view kUnresolved = "unresolved custom op: ";
  if (const size_t at = messages.find(kUnresolved); at != std::string::npos) {
    const size_t name = at + kUnresolved.size();
    throw Error(
        "{} has an unresolved custom op, {}, which this runtime lacks. Give a "
        "--delegate that implements it, or monitor the app that registers it "
        "through opscope's C API.",
        model_name_, messages.substr(name, messages.find(". ", name) - name));
  }
  if (messages.find("Select TensorFlow op") != std::string::npos) {
    throw Error(
        "{} uses TensorFlow's own operators. Give the Flex delegate with "
        "--delegate, or monitor the app through opscope's C API.",
        model_name_);
  }
  throw Error("{} {}.{}{}", model_name_, what,
              messages.empty() ? "" : " The runtime says: ", messages);
}

size_t FindSignature(const std::vector<std::string>& keys,
                     const std::string& key) {
  const auto found = std::find(keys.begin(), keys.end(), key);
  if (found != keys.end()) return found - keys.begin();
  throw Error("--signature {}: the model has {}{}", key,
              keys.empty() ? "no signatures" : "only ", fmt::join(keys, ", "));
}

}  // namespace opscope::cli
