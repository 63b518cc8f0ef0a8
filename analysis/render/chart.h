// A chart, as boxes and lines in the units of its axes.

#ifndef OPSCOPE_ANALYSIS_RENDER_CHART_H_
#define OPSCOPE_ANALYSIS_RENDER_CHART_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace opscope::analysis {

struct Axis {
  enum class Unit : uint8_t {
    kNone,
    kCount,
    kBytes,
    kDuration,
    // The base-2 logarithm of nanoseconds.
    kLogDuration,
  };

  std::string title;
  Unit unit = Unit::kNone;
  double low = 0;
  double high = 1;
};

struct Chart {
  struct Box {
    double x = 0;
    double y = 0;
    double width = 0;
    double height = 0;
    // Its name in the legend, which also picks its colour.
    std::string series;
    std::string tip;
  };
  // It holds each value until the next point.
  struct Line {
    std::string series;
    std::vector<std::pair<double, double>> points;
  };
  // A vertical rule.
  struct Mark {
    double x = 0;
    std::string label;
  };

  bool empty() const { return boxes.empty() && lines.empty(); }

  Axis x;
  Axis y;
  // In lines of text.
  int height = 10;
  std::vector<Box> boxes;
  std::vector<Line> lines;
  std::vector<Mark> marks;
  // Names for equal bands of the height, from the top, in place of a y axis.
  std::vector<std::string> bands;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_CHART_H_
