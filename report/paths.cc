#include "opscope/report/paths.h"

#include <algorithm>
#include <array>

namespace opscope::report {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSlashes = "/\\";
constexpr std::string_view kQuotes = "'\"`";
constexpr std::string_view kBetweenWords = " \t\r\n=,;'\"`()[]{}<>";
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kSmallLetters = "abcdefghijklmnopqrstuvwxyz";

bool HasAny(std::string_view text, std::string_view characters) {
  return text.find_first_of(characters) != kNowhere;
}

bool StartsWith(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

bool IsUri(std::string_view text) {
  return StartsWith(text, "file:") || StartsWith(text, "content:") ||
         text.find("://") != kNowhere;
}

// Such as "tflite" for "a/b.tflite:12". A number's fraction is none.
std::string_view ExtensionOf(std::string_view word) {
  word.remove_prefix(word.find_last_of(kSlashes) + 1);
  word = word.substr(0, word.find(':'));
  const size_t dot = word.rfind('.');
  return dot != kNowhere && word.find_first_not_of(kDigits, dot + 1) != kNowhere
             ? word.substr(dot + 1)
             : "";
}

bool IsRooted(std::string_view word) {
  return word.size() > 1 && HasAny(word, kSlashes) &&
         (HasAny(word.substr(0, 1), "/\\~.") || word.find(":/") != kNowhere ||
          word.find(":\\") != kNowhere);
}

// Such as "fp32/fp16/int8" or "NHWC/NCHW/CHW".
bool IsListOfTerms(std::string_view word) {
  while (!word.empty()) {
    const std::string_view part = word.substr(0, word.find('/'));
    if (HasAny(part, kSmallLetters) && !HasAny(part, kDigits)) return false;
    word.remove_prefix(std::min(part.size() + 1, word.size()));
  }
  return true;
}

bool IsPath(std::string_view word) {
  if (IsRooted(word)) return true;
  if (word.size() < 2 || !HasAny(word, kSlashes)) return false;
  return HasAny(word, "\\") || !ExtensionOf(word).empty() ||
         (word.find('/') != word.rfind('/') && !IsListOfTerms(word));
}

// Without the punctuation of the sentence around it.
std::string_view FirstWordOf(std::string_view text) {
  text = text.substr(0, text.find_first_of(kBetweenWords));
  return text.substr(0, text.find_last_not_of(".:!?") + 1);
}

// A path may hold spaces. Until it has reached a file's name, it goes on to any
// of the next few words that looks like its rest.
size_t LengthOfPathAt(std::string_view text) {
  constexpr int kMostPlainWords = 3;
  size_t length = FirstWordOf(text).size();
  size_t at = length;
  for (int plain_words = 0; plain_words <= kMostPlainWords &&
                            ExtensionOf(text.substr(0, length)).empty();) {
    at = text.find_first_not_of(" (),'", at);
    if (at == kNowhere) break;
    const std::string_view word = FirstWordOf(text.substr(at));
    if (word.empty() || (IsRooted(word) && text[at - 1] == ' ')) break;
    at += word.size();
    if (HasAny(word, kSlashes) || !ExtensionOf(word).empty()) {
      length = at;
      plain_words = 0;
    } else {
      ++plain_words;
    }
  }
  return length;
}

bool IsSourceFile(std::string_view path) {
  constexpr std::array<std::string_view, 5> kExtensions = {"c", "cc", "cpp",
                                                           "h", "mm"};
  return std::find(kExtensions.begin(), kExtensions.end(), ExtensionOf(path)) !=
         kExtensions.end();
}

}  // namespace

std::string_view LastPartOf(std::string_view name) {
  const bool is_uri = IsUri(name);
  if (is_uri) name = name.substr(0, name.find_first_of("?#"));
  name = name.substr(0, name.find_last_not_of(kSlashes) + 1);
  name.remove_prefix(name.find_last_of(kSlashes) + 1);
  if (!is_uri) return name;
  // Android's document URIs hold a whole path in their last part.
  for (const std::string_view slash :
       {":", "%2F", "%2f", "%3A", "%3a", "%5C", "%5c"}) {
    if (const size_t at = name.rfind(slash); at != kNowhere)
      name.remove_prefix(at + slash.size());
  }
  return name;
}

std::string WithoutPaths(std::string_view message) {
  std::string clean;
  while (!message.empty()) {
    const std::string_view word = FirstWordOf(message);
    size_t length = std::max<size_t>(word.size(), 1);
    if (!IsPath(word)) {
      clean += message.substr(0, length);
    } else {
      const size_t closing_quote =
          !clean.empty() && kQuotes.find(clean.back()) != kNowhere
              ? message.find(clean.back())
              : kNowhere;
      length = LengthOfPathAt(message);
      if (closing_quote != kNowhere) length = std::max(length, closing_quote);
      const std::string_view path = message.substr(0, length);
      clean += IsSourceFile(path) ? LastPartOf(path) : "<path>";
    }
    message.remove_prefix(length);
  }
  return clean;
}

}  // namespace opscope::report
