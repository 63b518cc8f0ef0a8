#include "opscope/analysis/render/format.h"

#include <gtest/gtest.h>

#include "opscope/analysis/render/table.h"

namespace opscope::analysis {
namespace {

TEST(Format, KeepsThreeDigits) {
  EXPECT_EQ(FormatDuration(0), "0 ns");
  EXPECT_EQ(FormatDuration(999.6), "1.00 us");
  EXPECT_EQ(FormatDuration(15'250'001), "15.3 ms");
  EXPECT_EQ(FormatDuration(4e12), "4000 s");
  EXPECT_EQ(FormatDuration(std::nullopt), "unknown");
  EXPECT_EQ(FormatBytes(-1536), "-1.50 KiB");
  EXPECT_EQ(FormatRanges({7, 1, 0, 2, 9, 10}), "0-2, 7, 9-10");
}

TEST(Printable, DisarmsWhatATerminalObeys) {
  EXPECT_EQ(Printable("\x1b[0m\n"), "\\u001b[0m\\u000a");
  EXPECT_EQ(Printable("\xc2\x9b\xe2\x80\xa8"), "\\u009b\\u2028");
  EXPECT_EQ(Printable("a\x9b\xe2"), "a\uFFFD\uFFFD");
  EXPECT_EQ(Printable("µ模型—"), "µ模型—");
}

TEST(TextTable, AShortenedNameKeepsWhatTellsItFromItsNeighbours) {
  const auto render = [](const std::vector<std::string>& middles) {
    TextTable table({"name"});
    for (const std::string& middle : middles)
      table.AddRow({std::string(70, 'a') + middle + std::string(70, 'z')});
    return table.Render();
  };
  EXPECT_LT(render({"up"}).size(), 80U);
  const std::string pair = render({"/up_proj/", "/gate_proj/"});
  EXPECT_LT(pair.size(), 140U);
  EXPECT_NE(pair.find("/up_proj/"), std::string::npos);
  EXPECT_NE(pair.find("/gate_proj/"), std::string::npos);
  const std::string gap(40, '-');
  const std::string three =
      render({"1" + gap + "up", "1" + gap + "gate", "2" + gap + "up"});
  EXPECT_NE(three.find("1" + gap + "gate"), std::string::npos);
}

TEST(Csv, TextIsNeverAFormulaAndNumbersStayNumbers) {
  EXPECT_EQ(CsvRow({"=1+1", " @x", "a,\"b\"", -5, std::optional<int>(), 0.5}),
            "'=1+1,' @x,\"a,\"\"b\"\"\",-5,,0.5\n");
}

TEST(TextTable, AlignsAndDropsEmptyColumns) {
  TextTable table({">n", "empty", "name"});
  table.AddRow({"100", "", "é"});
  table.AddRow({"7", "", std::string(100, 'x') + "end"});
  EXPECT_EQ(table.Render(), "    n  name\n  100  é\n    7  " +
                                std::string(28, 'x') + "..." +
                                std::string(26, 'x') + "end\n");
}

}  // namespace
}  // namespace opscope::analysis
