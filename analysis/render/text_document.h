// A document for a terminal.

#ifndef OPSCOPE_ANALYSIS_RENDER_TEXT_DOCUMENT_H_
#define OPSCOPE_ANALYSIS_RENDER_TEXT_DOCUMENT_H_

#include <string>

#include "opscope/analysis/render/document.h"

namespace opscope::analysis {

class TextDocument final : public Document {
 public:
  // Lists are cut after `top` rows.
  explicit TextDocument(size_t top) : top_(top) {}

  bool is_page() const override { return false; }
  void Title(std::string_view title, std::string_view subtitle) override;
  void Findings(const std::vector<std::string>& findings) override;
  void Items(std::string_view title,
             const std::vector<std::string>& items) override;
  void Section(std::string_view title, const Table& table) override;
  void Figure(std::string_view, const Chart&) override {}
  void Notes(const std::vector<std::string>& notes) override;
  std::string Finish() override { return std::move(text_); }

 private:
  size_t top() const override { return top_; }
  void Omitted(size_t rows) override;

  void Line(std::string_view line);
  void Wrap(std::string_view text, const char* indent,
            const char* later_indent);

  size_t top_;
  std::string text_;
};

}  // namespace opscope::analysis

#endif  // OPSCOPE_ANALYSIS_RENDER_TEXT_DOCUMENT_H_
