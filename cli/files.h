// Reading and writing for the command. Functions throw analysis::Error.

#ifndef OPSCOPE_CLI_FILES_H_
#define OPSCOPE_CLI_FILES_H_

#include <cstddef>
#include <string>
#include <string_view>

namespace opscope::cli {

// At most `limit` bytes. `role` says what the file is for.
std::string ReadFileStart(const std::string& path, size_t limit,
                          const char* role);

void WriteFile(const std::string& path, std::string_view bytes);

// To standard output.
void Print(std::string_view data);

// A line to standard error, safe for a terminal.
void Say(std::string_view message);

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_FILES_H_
