#include "opscope/analysis/render/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "opscope/analysis/render/format.h"

namespace opscope::analysis {
namespace {

// As in page.css.
constexpr size_t kColours = 6;

double Place(const Axis& axis, double value) {
  return axis.high > axis.low
             ? 100 * (value - axis.low) / (axis.high - axis.low)
             : 0;
}

std::string Label(const Axis& axis, double value) {
  switch (axis.unit) {
    case Axis::Unit::kBytes:
      return FormatBytes(value);
    case Axis::Unit::kDuration:
      return FormatDuration(value);
    case Axis::Unit::kLogDuration:
      return FormatDuration(std::exp2(value));
    default:
      return fmt::format("{:.0f}", value);
  }
}

// Round values along the axis, at most five.
std::vector<double> Ticks(const Axis& axis) {
  const double range = axis.high - axis.low;
  if (axis.unit == Axis::Unit::kNone || !(range > 0)) return {};
  if (axis.unit == Axis::Unit::kLogDuration) {
    return {axis.low + range / 8, axis.low + range * 3 / 8,
            axis.low + range * 5 / 8, axis.low + range * 7 / 8};
  }
  const bool binary = axis.unit == Axis::Unit::kBytes;
  double step = 1;
  for (int i = 0; range / step >= 5; ++i)
    step *= !binary && i % 3 == 1 ? 2.5 : 2;
  std::vector<double> ticks;
  for (int i = 0; i < 5; ++i) {
    const double tick = (std::ceil(axis.low / step) + i) * step;
    if (tick <= axis.high) ticks.push_back(tick);
  }
  return ticks;
}

class ChartWriter {
 public:
  ChartWriter(const Chart& chart, Palette& palette)
      : chart_(chart), palette_(palette) {}

  std::string Run() && {
    Add("<figure><div class=\"plot\" style=\"height:{}em\">",
        chart_.height * 1.5);
    Add("<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\" "
        "role=\"img\">");
    for (const double tick : Ticks(chart_.y)) {
      Add("<path class=\"grid\" d=\"M0 {:.3f}H100\"/>", Y(tick));
    }
    for (const Chart::Box& box : chart_.boxes) AddBox(box);
    for (const Chart::Line& line : chart_.lines) AddLine(line);
    for (const Chart::Mark& mark : chart_.marks) {
      Add("<path class=\"mark\" d=\"M{:.3f} 0V100\"/>", X(mark.x));
    }
    Add("</svg>");
    AddLabels();
    Add("</div><figcaption><span>{}</span>", EscapeHtml(chart_.x.title));
    for (const auto& [series, colour] : legend_) {
      Add("<span><i class=\"c{}\"></i>{}</span>", colour, EscapeHtml(series));
    }
    Add("<output></output></figcaption></figure>\n");
    return std::move(html_);
  }

 private:
  template <typename... Arguments>
  void Add(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    html_ += fmt::format(format, std::forward<Arguments>(arguments)...);
  }

  double X(double value) const { return Place(chart_.x, value); }
  double Y(double value) const { return 100 - Place(chart_.y, value); }

  size_t ColourOf(const std::string& series) {
    if (const auto known = legend_.find(series); known != legend_.end())
      return known->second;
    size_t colour =
        palette_.emplace(series, palette_.size() % kColours).first->second;
    const auto is_taken = [&](const auto& entry) {
      return entry.second == colour;
    };
    while (legend_.size() < kColours &&
           std::any_of(legend_.begin(), legend_.end(), is_taken)) {
      colour = (colour + 1) % kColours;
    }
    return legend_[series] = colour;
  }

  void AddBox(const Chart::Box& box) {
    const double top = Y(box.y + box.height);
    Add("<rect class=\"c{}\" x=\"{:.3f}\" y=\"{:.3f}\" width=\"{:.3f}\" "
        "height=\"{:.3f}\"><title>{}</title></rect>",
        ColourOf(box.series), X(box.x), top,
        std::max(X(box.x + box.width) - X(box.x), 0.001),
        std::max(Y(box.y) - top, 0.001), EscapeHtml(box.tip));
  }

  void AddLine(const Chart::Line& line) {
    if (line.points.empty()) return;
    Add("<path class=\"line c{}\" d=\"M{:.3f} {:.3f}", ColourOf(line.series),
        X(line.points[0].first), Y(line.points[0].second));
    for (const auto& [x, y] : line.points) Add("H{:.3f}V{:.3f}", X(x), Y(y));
    Add("\"/>");
  }

  void AddLabels() {
    for (const double tick : Ticks(chart_.x)) {
      Add("<b class=\"x\" style=\"left:{:.2f}%\">{}</b>", X(tick),
          Label(chart_.x, tick));
    }
    for (const double tick : Ticks(chart_.y)) {
      Add("<b class=\"y\" style=\"top:{:.2f}%\">{}</b>", Y(tick),
          Label(chart_.y, tick));
    }
    const auto bands = static_cast<double>(chart_.bands.size());
    for (size_t i = 0; i < chart_.bands.size(); ++i) {
      Add("<b class=\"y\" style=\"top:{:.2f}%\">{}</b>",
          100 * (static_cast<double>(i) + 0.5) / bands,
          EscapeHtml(chart_.bands[i]));
    }
    for (size_t i = 0; i < chart_.marks.size(); ++i) {
      const double x = X(chart_.marks[i].x);
      Add("<b class=\"note\" style=\"{}:{:.2f}%;top:{}em\">{}</b>",
          x < 50 ? "left" : "right", std::min(x, 100 - x),
          1.5 * static_cast<double>(i), EscapeHtml(chart_.marks[i].label));
    }
  }

  const Chart& chart_;
  Palette& palette_;
  Palette legend_;
  std::string html_;
};

}  // namespace

std::string EscapeHtml(std::string_view text) {
  std::string html;
  for (const char c : Printable(text)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos) {
      html += c;
    } else {
      html += fmt::format("&#{};", static_cast<int>(c));
    }
  }
  return html;
}

std::string ChartHtml(const Chart& chart, Palette& palette) {
  return ChartWriter(chart, palette).Run();
}

}  // namespace opscope::analysis
