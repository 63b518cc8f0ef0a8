// What the JSON renderers share.

#ifndef OPSCOPE_ANALYSIS_RENDER_JSON_H_
#define OPSCOPE_ANALYSIS_RENDER_JSON_H_

#include <cmath>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "opscope/report/series.h"

namespace opscope::analysis {

using Json = nlohmann::ordered_json;

template <typename T>
Json OrNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

inline Json OrNull(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

inline Json Rounded(std::optional<double> value) {
  return value ? Json(std::llround(*value)) : Json();
}

inline void AddPercentiles(const report::SeriesT* series, Json& json) {
  json["p50_ns"] = OrNull(report::Percentile(series, 0.5));
  json["p90_ns"] = OrNull(report::Percentile(series, 0.9));
  json["p99_ns"] = OrNull(report::Percentile(series, 0.99));
  json["min_ns"] = OrNull(report::Percentile(series, 0));
  json["max_ns"] = OrNull(report::Percentile(series, 1));
}

// An array of `convert` applied to each element.
template <typename Range, typename Function>
Json ArrayOf(const Range& range, Function convert) {
  Json array = Json::array();
  for (const auto& element : range) array.push_back(convert(element));
  return array;
}

// ASCII only, so that no name can steer a terminal. What is not UTF-8 becomes
// U+FFFD.
inline std::string Dump(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', /*ensure_ascii=*/true,
                   Json::error_handler_t::replace) +
         "\n";
}

inline Json IndexOrNull(int32_t index) {
  return index < 0 ? Json() : Json(index);
}

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_JSON_H_
