#include "opscope/cli/litertlm.h"

#include <algorithm>
#include <vector>

#include "opscope/cli/flat_table.h"
#include "opscope/report/text.h"

namespace opscope::cli {
namespace {

// Its name and version come first, and then a FlatBuffer that lists sections.
constexpr std::string_view kContainerMagic = "LITERTLM";
constexpr size_t kMetadataOffset = 32;

constexpr int kMetadataSections = 1;
constexpr int kSectionList = 0;
enum SectionField : uint8_t { kItems, kBegin, kEnd, kDataType };
enum ItemField : uint8_t { kItemKey, kItemValueType, kItemValue };
constexpr uint8_t kTfLiteSection = 3;
constexpr uint8_t kStringItem = 9;

bool PrefillsAndDecodes(const FlatTable& section) {
  const std::vector<FlatTable> items = section.Tables(kItems);
  return std::any_of(items.begin(), items.end(), [](const FlatTable& item) {
    return item.Bytes(kItemKey) == "model_type" &&
           item.Number<uint8_t>(kItemValueType) == kStringItem &&
           report::Lower(item.Table(kItemValue).Bytes(0)) ==
               "tf_lite_prefill_decode";
  });
}

}  // namespace

bool IsLiteRtLm(std::string_view file) {
  return file.rfind(kContainerMagic, 0) == 0;
}

std::string_view FindLanguageModel(std::string_view file,
                                   const std::string& path) {
  FlatTable::Buffer metadata(
      file.substr(std::min(kMetadataOffset, file.size())), path);
  metadata.Check(file.size() > kMetadataOffset);
  if (const int version = static_cast<uint8_t>(file[kContainerMagic.size()]);
      version != 1)
    throw analysis::Error("{} has version {} of its format; opscope reads 1",
                          path, version);
  std::string_view model;
  for (const FlatTable& section :
       metadata.Root().Table(kMetadataSections).Tables(kSectionList)) {
    if (section.Number<uint8_t>(kDataType) != kTfLiteSection) continue;
    const auto begin = section.Number<uint64_t>(kBegin);
    const auto end = section.Number<uint64_t>(kEnd);
    metadata.Check(begin < end && end <= file.size());
    if (model.empty() || PrefillsAndDecodes(section))
      model = file.substr(begin, end - begin);
  }
  if (model.empty()) throw analysis::Error("{} holds no TFLite model", path);
  return model;
}

}  // namespace opscope::cli
