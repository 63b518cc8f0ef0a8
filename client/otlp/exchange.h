// One request over the app's HTTP stack, and what its reply means.

#ifndef OPSCOPE_CLIENT_OTLP_EXCHANGE_H_
#define OPSCOPE_CLIENT_OTLP_EXCHANGE_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opscope/client/otlp/config.h"
#include "opscope/client/otlp/wire.h"

namespace opscope::client::otlp {

struct HttpRequest {
  const Destination& destination;
  // Names and values in turn.
  std::vector<std::string> headers;
  std::string body;
  int32_t timeout_ms = 0;
};

// The transport fills it in. Nothing here throws.
class HttpResponse {
 public:
  static constexpr size_t kMaxBodyBytes = size_t{4} << 20;

  explicit HttpResponse(std::function<bool()> is_cancelled)
      : is_cancelled_(std::move(is_cancelled)) {}

  void set_status(int32_t status) { status_ = status; }
  void AddHeader(std::string_view name, std::string_view value) noexcept;
  // False once it is too long.
  bool AppendBody(std::string_view bytes) noexcept;
  // There was no whole reply.
  void Fail(std::string_view message) noexcept;
  bool IsCancelled() const { return is_cancelled_(); }

 private:
  friend struct Outcome;

  std::function<bool()> is_cancelled_;
  int32_t status_ = 0;
  bool has_failed_ = false;
  bool is_too_long_ = false;
  std::string content_type_;
  std::string retry_after_;
  std::string body_;
  std::string error_;
};

using Transport = std::function<void(const HttpRequest&, HttpResponse&)>;

struct Outcome {
  enum class Action : uint8_t {
    // It arrived, even if the server rejected a part.
    kDone,
    kRetry,
    // The server will never take it, or may have stored a part of it.
    kDiscard,
    // The address or the credentials are wrong. Nothing was stored, so it can
    // be sent again once somebody has put that right.
    kRefused,
  };

  static Outcome Of(const HttpResponse& response, uint64_t now_unix_ns);

  Action action = Action::kDone;
  // Points or events.
  uint64_t rejected = 0;
  // What the server asked for, up to kMaxWaitNs.
  std::optional<uint64_t> retry_after_ns;
  // For people; it may hold the server's words.
  std::string message;
  // False if the server could not be reached, or did not answer.
  bool has_reply = true;
};

inline constexpr uint64_t kMaxWaitNs = 3'600'000'000'000;

// The wait after `outcome`, the last of so many failures in a row. It is what
// the server asked for. Otherwise it starts at `first_ns`, grows by half each
// time up to a quarter of an hour, and is then varied by up to half.
uint64_t WaitNsAfter(const Outcome& outcome, uint64_t first_ns,
                     uint64_t failures);

// Takes at most `time_left_ms`, unless that is 0.
Outcome Send(const Request& request, const Config& config,
             const Transport& transport, int32_t time_left_ms,
             const std::function<bool()>& is_cancelled);

}  // namespace opscope::client::otlp

#endif  // OPSCOPE_CLIENT_OTLP_EXCHANGE_H_
