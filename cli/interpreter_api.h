// One model in one interpreter, through whichever API the runtime has.

#ifndef OPSCOPE_CLI_INTERPRETER_API_H_
#define OPSCOPE_CLI_INTERPRETER_API_H_

#include <string>
#include <utility>
#include <vector>

#include "opscope/c/opscope.h"
#include "opscope/cli/inputs.h"
#include "opscope/runtime/layouts.h"

namespace opscope::cli {

// Methods throw analysis::Error, with the runtime's own words where it gave
// any.
class InterpreterApi : public ModelInputs {
 public:
  InterpreterApi(const InterpreterApi&) = delete;
  InterpreterApi& operator=(const InterpreterApi&) = delete;
  virtual ~InterpreterApi() = default;

  // Throws only if the interpreter is no longer usable.
  virtual runtime::Status Apply(TfLiteDelegate* delegate) = 0;
  virtual std::vector<std::string> SignatureKeys() const = 0;
  // From now on, run this signature instead of the primary subgraph.
  virtual void SelectSignature(const std::string& key) = 0;
  virtual void Allocate() = 0;
  // `bytes` must fill the tensor, unless it holds strings.
  virtual void SetInput(size_t input, const std::string& bytes) = 0;
  virtual runtime::Status Invoke() = 0;
  // From any thread. It may do nothing.
  virtual void Cancel() const = 0;

  // What the runtime has said since the last call of this.
  std::string TakeMessages() { return std::exchange(messages_, ""); }

 protected:
  static constexpr char kNotLoaded[] = "could not be loaded";
  static constexpr char kNotPrepared[] =
      "could not be prepared; check --shape and --delegate";

  // `model_name` is for errors.
  explicit InterpreterApi(std::string model_name)
      : model_name_(std::move(model_name)) {}

  void AddMessage(std::string line);
  [[noreturn]] void Fail(const std::string& what);

 private:
  const std::string model_name_;
  std::string messages_;
};

// The position of `key`. Throws analysis::Error if it is not there.
size_t FindSignature(const std::vector<std::string>& keys,
                     const std::string& key);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_INTERPRETER_API_H_
