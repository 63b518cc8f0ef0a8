#include "opscope/client/otlp/exchange.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <ctime>
#include <new>
#include <protozero/pbf_reader.hpp>

#include "opscope/platform/clock.h"
#include "opscope/platform/system.h"
#include "opscope/report/hash.h"
#include "opscope/report/text.h"
#include "opscope/report/version.h"

namespace opscope::client::otlp {
namespace {

using Action = Outcome::Action;

constexpr uint64_t kNsPerSecond = 1'000'000'000;
constexpr size_t kMaxMessageBytes = 512;

std::string Gzip(const std::string& bytes) {
  constexpr int kGzipWindow = 15 + 16;
  constexpr int kMemoryLevel = 8;
  constexpr size_t kGzipFrame = 32;
  std::string packed(compressBound(bytes.size()) + kGzipFrame, '\0');
  z_stream stream = {};
  if (deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, kGzipWindow,
                   kMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);
  deflateEnd(&stream);
  packed.resize(stream.total_out);
  return packed;
}

// Seconds, or a date such as "Wed, 21 Oct 2026 07:28:00 GMT".
std::optional<uint64_t> ParseRetryAfter(const std::string& text,
                                        uint64_t now_unix_ns) {
  constexpr uint64_t kMaxSeconds = kMaxWaitNs / kNsPerSecond;
  uint64_t seconds = kMaxSeconds;  // Stays, if the number is too large.
  if (text.empty()) return std::nullopt;
  if (std::from_chars(text.data(), text.data() + text.size(), seconds).ptr !=
      text.data() + text.size()) {
    std::tm date = {};
    std::array<char, 4> month = {};
    // The widths rule out overflow, and strptime would follow the app's locale.
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
    if (std::sscanf(text.c_str(), "%*3s, %2d %3s %4d %2d:%2d:%2d",
                    &date.tm_mday, month.data(), &date.tm_year, &date.tm_hour,
                    &date.tm_min, &date.tm_sec) != 6) {
      return std::nullopt;
    }
    const size_t place =
        std::string_view("JanFebMarAprMayJunJulAugSepOctNovDec")
            .find(month.data());
    if (place == std::string_view::npos) return std::nullopt;
    date.tm_mon = static_cast<int>(place / 3);
    date.tm_year -= 1900;
    seconds = std::max<int64_t>(
        timegm(&date) - static_cast<int64_t>(now_unix_ns / kNsPerSecond), 0);
  }
  return std::min(seconds, kMaxSeconds) * kNsPerSecond;
}

// A reply that is not a message still says that the request arrived.
void ReadPartialSuccess(const std::string& body, Outcome& outcome) {
  using protozero::pbf_wire_type;
  try {
    protozero::pbf_reader reply(body);
    if (!reply.next(1, pbf_wire_type::length_delimited)) return;
    for (protozero::pbf_reader partial = reply.get_message(); partial.next();) {
      if (partial.tag_and_type() ==
          protozero::tag_and_type(1, pbf_wire_type::varint)) {
        outcome.rejected =
            std::clamp<int64_t>(partial.get_int64(), 0, INT32_MAX);
      } else if (partial.tag_and_type() ==
                 protozero::tag_and_type(2, pbf_wire_type::length_delimited)) {
        outcome.message = partial.get_string().substr(0, kMaxMessageBytes);
      } else {
        partial.skip();
      }
    }
  } catch (const protozero::exception&) {
    outcome = {};
  }
}

Action ActionFor(int32_t status) {
  // 407 and 511 come from a proxy or a captive portal that wants a login.
  if (status == 401 || status == 403 || status == 404 || status == 407 ||
      status == 511)
    return Action::kRefused;
  // A redirect is not followed: it is more likely a captive portal's.
  return status < 400 || status == 429 || (status >= 502 && status <= 504)
             ? Action::kRetry
             : Action::kDiscard;
}

}  // namespace

void HttpResponse::AddHeader(std::string_view name,
                             std::string_view value) noexcept try {
  const std::string lower = report::Lower(Trim(name));
  if (lower == "content-type")
    content_type_ = report::Lower(value.substr(0, kMaxMessageBytes));
  if (lower == "retry-after")
    retry_after_ = Trim(value).substr(0, kMaxMessageBytes);
} catch (const std::bad_alloc&) {
  has_failed_ = true;
}

bool HttpResponse::AppendBody(std::string_view bytes) noexcept try {
  is_too_long_ = is_too_long_ || bytes.size() > kMaxBodyBytes - body_.size();
  if (!is_too_long_) body_ += bytes;
  return !is_too_long_;
} catch (const std::bad_alloc&) {
  has_failed_ = true;
  return false;
}

void HttpResponse::Fail(std::string_view message) noexcept try {
  has_failed_ = true;
  error_ = message.substr(0, kMaxMessageBytes);
} catch (const std::bad_alloc&) {
  error_.clear();
}

Outcome Outcome::Of(const HttpResponse& response, uint64_t now_unix_ns) {
  if (response.is_too_long_)
    return {Action::kDiscard, 0, std::nullopt,
            "the reply is longer than 4 MiB"};
  if (response.has_failed_ || response.status_ == 0) {
    return {Action::kRetry, 0, std::nullopt,
            response.error_.empty() ? "there was no reply" : response.error_,
            /*has_reply=*/false};
  }
  if (response.status_ / 100 != 2) {
    return {ActionFor(response.status_), 0,
            ParseRetryAfter(response.retry_after_, now_unix_ns),
            "the server answered " + std::to_string(response.status_)};
  }
  const bool is_protobuf =
      response.content_type_.find("protobuf") != std::string::npos;
  const std::string_view text = Trim(response.body_);
  if (!is_protobuf && !text.empty() &&
      (response.content_type_.find("html") != std::string::npos ||
       text[0] == '<')) {
    return {Action::kRetry, 0, std::nullopt,
            "the reply is a web page, as from a captive portal"};
  }
  Outcome outcome;
  ReadPartialSuccess(response.body_, outcome);
  return outcome;
}

uint64_t WaitNsAfter(const Outcome& outcome, uint64_t first_ns,
                     uint64_t failures) {
  if (const uint64_t asked_ns = outcome.retry_after_ns.value_or(0))
    return asked_ns;
  constexpr uint64_t kLongestNs = 900 * kNsPerSecond;
  uint64_t ns = first_ns;
  for (uint64_t i = 1; i < failures && ns < kLongestNs; ++i) ns += ns / 2;
  ns = std::min(ns, kLongestNs);
  return ns / 2 + report::Hasher()
                          .Add(platform::LaunchId())
                          .Add(platform::UptimeNs())
                          .value() %
                      ns;
}

Outcome Send(const Request& request, const Config& config,
             const Transport& transport, int32_t time_left_ms,
             const std::function<bool()>& is_cancelled) {
  const Destination& destination = config.To(request.signal);
  HttpRequest http = {destination,
                      {},
                      destination.gzip ? Gzip(request.body) : request.body,
                      destination.timeout_ms};
  if (time_left_ms > 0 &&
      (http.timeout_ms == 0 || time_left_ms < http.timeout_ms))
    http.timeout_ms = time_left_ms;
  Tags headers;
  SetTag("user-agent", "opscope/" OPSCOPE_VERSION, headers);
  for (const auto& header : destination.headers)
    SetTag(header.key, header.value, headers);
  SetTag("content-type", "application/x-protobuf", headers);
  SetTag("content-length", std::to_string(http.body.size()), headers);
  if (destination.gzip) SetTag("content-encoding", "gzip", headers);
  for (const auto& header : headers) {
    http.headers.push_back(header.key);
    http.headers.push_back(header.value);
  }
  HttpResponse response(is_cancelled);
  // Compressing took time, in which consent may have gone.
  if (!is_cancelled()) transport(http, response);
  return Outcome::Of(response, platform::UnixNs());
}

}  // namespace opscope::client::otlp
