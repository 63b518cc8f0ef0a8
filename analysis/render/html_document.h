// A document as one HTML file that needs nothing else.

#ifndef OPSCOPE_ANALYSIS_RENDER_HTML_DOCUMENT_H_
#define OPSCOPE_ANALYSIS_RENDER_HTML_DOCUMENT_H_

#include <string>

#include "opscope/analysis/render/document.h"
#include "opscope/analysis/render/html.h"

namespace opscope::analysis {

class HtmlDocument final : public Document {
 public:
  bool is_page() const override { return true; }
  void Title(std::string_view title, std::string_view subtitle) override;
  void Findings(const std::vector<std::string>& findings) override;
  void Items(std::string_view title,
             const std::vector<std::string>& items) override;
  void Section(std::string_view title, const Table& table) override;
  void Figure(std::string_view title, const Chart& chart) override;
  void Notes(const std::vector<std::string>& notes) override;
  std::string Finish() override;

 private:
  void List(std::string_view title, const char* style,
            const std::vector<std::string>& items);

  std::string title_;
  std::string body_;
  Palette palette_;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_HTML_DOCUMENT_H_
