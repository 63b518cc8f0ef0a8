// The report's types, generated from report.fbs. Include this header, never
// FlatBuffers itself.

#ifndef OPSCOPE_REPORT_SCHEMA_H_
#define OPSCOPE_REPORT_SCHEMA_H_

#include <functional>
#include <memory>
#include <utility>
#include <vector>

// An app that links its runtime statically has another version of FlatBuffers.
// Under one name, the linker would mix the two.
#define flatbuffers opscope_flatbuffers

#include "report_generated.h"  // IWYU pragma: export

namespace opscope::report {

template <typename T>
using List = std::vector<std::unique_ptr<T>>;

template <typename T>
T& Append(List<T>& list) {
  return *list.emplace_back(std::make_unique<T>());
}

template <typename T>
T& Append(List<T>& list, T value) {
  return *list.emplace_back(std::make_unique<T>(std::move(value)));
}

// The table in `field`, created if it is absent.
template <typename T>
T& Ensure(std::unique_ptr<T>& field) {
  if (field == nullptr) field = std::make_unique<T>();
  return *field;
}

// Takes a report, and returns whether it is safe now. It may take it apart.
using Deliver = std::function<bool(ReportT&)>;

}  // namespace opscope::report

#endif  // OPSCOPE_REPORT_SCHEMA_H_
