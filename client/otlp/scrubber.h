// Keeps tensor names and paths out of what delegates say.

#ifndef OPSCOPE_CLIENT_OTLP_SCRUBBER_H_
#define OPSCOPE_CLIENT_OTLP_SCRUBBER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "opscope/report/schema.h"

namespace opscope::client::otlp {

class Scrubber {
 public:
  explicit Scrubber(const report::ModelT& model) : model_(model) {}

  // Each word that is a tensor's name, or a part of one, becomes "<tensor>",
  // and each path "<path>". Numbers and the commonest words stay, since they
  // name no tensor in particular.
  std::string Clean(std::string_view text);

 private:
  const report::ModelT& model_;
  // Sorted hashes; made on first use.
  std::vector<uint64_t> words_;
};

}  // namespace opscope::client::otlp

#endif  // OPSCOPE_CLIENT_OTLP_SCRUBBER_H_
