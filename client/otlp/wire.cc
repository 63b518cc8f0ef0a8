#include "opscope/client/otlp/wire.h"

#include <algorithm>
#include <array>
#include <protozero/pbf_writer.hpp>

#include "opscope/report/hash.h"
#include "opscope/report/series.h"
#include "opscope/report/version.h"

namespace opscope::client::otlp {
namespace {

using protozero::pbf_writer;

// Leaves room for the last item and the resource.
constexpr size_t kMaxItemBytes = 900 << 10;
constexpr int kDelta = 1;

// Field numbers from opentelemetry-proto. Requests of both signals nest alike.
enum Any : uint8_t { kString = 1, kBool = 2, kInt = 3, kBytes = 7 };
enum Pair : uint8_t { kKey = 1, kValue = 2 };
enum Nesting : uint8_t { kOwner = 1, kItems = 2 };
enum Scope : uint8_t { kScopeName = 1, kScopeVersion = 2 };
enum MetricField : uint8_t { kName = 1, kUnit = 3, kSum = 7, kHistogram = 10 };
enum Data : uint8_t { kPoints = 1, kTemporality = 2, kIsMonotonic = 3 };
enum Point : uint8_t { kStart = 2, kEnd = 3 };
enum HistogramPoint : uint8_t {
  kAttributes = 1,
  kCount = 4,
  kTotal = 5,
  kScale = 6,
  kZeros = 7,
  kPositive = 8,
  kMin = 12,
  kMax = 13
};
enum Buckets : uint8_t { kOffset = 1, kCounts = 2 };
enum NumberPoint : uint8_t { kAsInt = 6, kNumberAttributes = 7 };
enum Record : uint8_t {
  kTime = 1,
  kSeverity = 2,
  kBody = 5,
  kRecordAttributes = 6,
  kObserved = 11,
  kEventName = 12
};

bool IsUtf8(std::string_view text) {
  for (size_t i = 0; i < text.size();) {
    const auto lead = static_cast<uint8_t>(text[i++]);
    if (lead < 0x80) continue;
    const int more = lead >= 0xf0 ? 3 : lead >= 0xe0 ? 2 : 1;
    uint32_t code = lead & (0x3f >> more);
    for (int k = 0; k < more; ++k, ++i) {
      if (i == text.size() || (text[i] & 0xc0) != 0x80) return false;
      code = code << 6 | (text[i] & 0x3f);
    }
    constexpr std::array<uint32_t, 3> kLeast = {0x80, 0x800, 0x10000};
    if (lead < 0xc2 || lead > 0xf4 || code < kLeast[more - 1] ||
        code > 0x10ffff || code >> 11 == 0x1b)
      return false;
  }
  return true;
}

void AddField(uint32_t field, std::string_view bytes, std::string& message) {
  pbf_writer(message).add_bytes(field, bytes.data(), bytes.size());
}

double Seconds(uint64_t ns) { return static_cast<double>(ns) / 1e9; }

std::string BucketsOf(const report::SeriesT& series) {
  std::vector<uint64_t> dense(series.buckets.back() - series.buckets.front() +
                              1);
  for (size_t i = 0; i < series.buckets.size(); ++i)
    dense[series.buckets[i] - series.buckets.front()] = series.bucket_counts[i];
  std::string counts;
  for (const uint64_t count : dense)
    protozero::add_varint_to_buffer(&counts, count);
  std::string buckets;
  pbf_writer(buckets).add_sint32(kOffset, series.buckets.front());
  AddField(kCounts, counts, buckets);
  return buckets;
}

}  // namespace

std::string Hex(uint64_t number) {
  std::string digits(16, '0');
  for (auto digit = digits.rbegin(); number != 0; ++digit, number >>= 4)
    *digit = "0123456789abcdef"[number & 15];
  return digits;
}

Attributes& Attributes::Add(std::string_view key, const std::string& value) {
  if (!IsUtf8(key)) return *this;  // It would spoil the whole request.
  std::string& pair = pairs_.emplace_back();
  AddField(kKey, key, pair);
  AddField(kValue, value, pair);
  return *this;
}

Attributes& Attributes::Text(std::string_view key, std::string_view value) {
  constexpr size_t kMaxBytes = 4096;
  value = value.substr(0, kMaxBytes);
  if (value.empty()) return *this;
  std::string any;
  AddField(IsUtf8(value) ? kString : kBytes, value, any);
  return Add(key, any);
}

Attributes& Attributes::Number(std::string_view key, int64_t value) {
  std::string any;
  pbf_writer(any).add_int64(kInt, value);
  return Add(key, any);
}

Attributes& Attributes::Flag(std::string_view key, bool value) {
  std::string any;
  pbf_writer(any).add_bool(kBool, value);
  return Add(key, any);
}

void Attributes::WriteTo(uint32_t field, std::string& message) const {
  for (const std::string& pair : pairs_) AddField(field, pair, message);
}

Batcher::Batcher(const Attributes& resource, uint64_t start_unix_ns,
                 uint64_t end_unix_ns, uint64_t seed)
    : start_unix_ns_(start_unix_ns), end_unix_ns_(end_unix_ns), seed_(seed) {
  resource.WriteTo(kAttributes, resource_);
}

void Batcher::AddHistogram(const char* metric, const Attributes& attributes,
                           const report::SeriesT* series) {
  if (series == nullptr || series->steady_count == 0) return;
  std::string point;
  attributes.WriteTo(kAttributes, point);
  pbf_writer writer(point);
  writer.add_fixed64(kStart, start_unix_ns_);
  writer.add_fixed64(kEnd, end_unix_ns_);
  writer.add_sint32(kScale, report::kHistogramScale);
  writer.add_fixed64(kCount, series->steady_count);
  if (series->zero_count > 0) writer.add_fixed64(kZeros, series->zero_count);
  writer.add_double(kTotal, Seconds(series->steady_total));
  writer.add_double(kMin, Seconds(series->min));
  writer.add_double(kMax, Seconds(series->max));
  if (!series->buckets.empty()) AddField(kPositive, BucketsOf(*series), point);
  AddPoint({metric, "s", true}, point);
}

void Batcher::AddCount(const char* metric, const char* unit,
                       const Attributes& attributes, uint64_t count) {
  if (count == 0) return;
  std::string point;
  attributes.WriteTo(kNumberAttributes, point);
  pbf_writer writer(point);
  writer.add_fixed64(kStart, start_unix_ns_);
  writer.add_fixed64(kEnd, end_unix_ns_);
  writer.add_fixed64(kAsInt, count);
  AddPoint({metric, unit, false}, point);
}

void Batcher::AddPoint(const Metric& kind, const std::string& point) {
  if (metric_bytes_ > kMaxItemBytes) EndMetrics();
  const auto known =
      std::find_if(metrics_.begin(), metrics_.end(),
                   [&](const Metric& m) { return m.name == kind.name; });
  AddField(
      kPoints, point,
      (known != metrics_.end() ? *known : metrics_.emplace_back(kind)).points);
  metric_bytes_ += point.size() + 4;
}

void Batcher::EndMetrics() {
  std::string items;
  for (Metric& metric : metrics_) {
    pbf_writer data(metric.points);
    data.add_enum(kTemporality, kDelta);
    if (!metric.is_histogram) data.add_bool(kIsMonotonic, true);
    std::string message;
    AddField(kName, metric.name, message);
    AddField(kUnit, metric.unit, message);
    AddField(metric.is_histogram ? kHistogram : kSum, metric.points, message);
    AddField(kItems, message, items);
  }
  if (!metrics_.empty()) requests_.push_back(Wrap(Signal::kMetrics, items));
  metrics_.clear();
  metric_bytes_ = 0;
}

void Batcher::AddEvent(const char* name, Severity severity,
                       Attributes attributes, uint64_t unix_ns) {
  std::string content = name;
  attributes.WriteTo(kRecordAttributes, content);
  seed_ = report::Hasher().Add(seed_).Add(content).value();
  attributes.Text("log.record.uid", Hex(seed_) + Hex(start_unix_ns_));
  std::string record;
  pbf_writer writer(record);
  const bool is_in_window =
      unix_ns >= start_unix_ns_ && unix_ns <= end_unix_ns_;
  writer.add_fixed64(kTime,
                     unix_ns != 0 && is_in_window ? unix_ns : end_unix_ns_);
  writer.add_fixed64(kObserved, end_unix_ns_);
  writer.add_enum(kSeverity, static_cast<int32_t>(severity));
  AddField(kEventName, name, record);
  // For backends that do not show an event's name.
  std::string body;
  AddField(kString, name, body);
  AddField(kBody, body, record);
  attributes.WriteTo(kRecordAttributes, record);
  if (logs_.empty() || logs_.back().size() > kMaxItemBytes)
    logs_.emplace_back();
  AddField(kItems, record, logs_.back());
}

Request Batcher::Wrap(Signal signal, const std::string& items) const {
  std::string scope;
  AddField(kScopeName, "opscope", scope);
  AddField(kScopeVersion, OPSCOPE_VERSION, scope);
  std::string of_scope;
  AddField(kOwner, scope, of_scope);
  std::string of_resource;
  AddField(kOwner, resource_, of_resource);
  AddField(kItems, of_scope + items, of_resource);
  Request request = {signal, ""};
  AddField(kOwner, of_resource, request.body);
  return request;
}

std::vector<Request> Batcher::Finish() && {
  EndMetrics();
  for (const std::string& records : logs_)
    requests_.push_back(Wrap(Signal::kLogs, records));
  return std::move(requests_);
}

}  // namespace opscope::client::otlp
