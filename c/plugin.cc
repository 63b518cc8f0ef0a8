#include "opscope/c/plugin.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <mutex>
#include <string>

#include "opscope/c/delegate.h"
#include "opscope/c/errors.h"
#include "opscope/c/handles.h"
#include "opscope/platform/mutex.h"
#include "opscope/report/read.h"

namespace {

using opscope::c::Fail;
using opscope::c::Invalid;

struct Settings {
  std::string name = "model";
  // Absolute, or empty.
  std::string output;
  OpscopeMonitorOptions options;
};

struct Plugin {
  Settings settings;
  // Plugins with one output share a monitor, so that none overwrites another.
  OpscopeMonitor monitor;
  TfLiteDelegate* delegate = nullptr;
  pid_t process = getpid();
};

opscope::platform::ForkSafeMutex plugins_mutex;

void Complain(const char* message) {
  std::fprintf(stderr, "opscope: %s\n", message);
}

// Never with `plugins_mutex`, which would keep a fork waiting for the disk.
void Write(Plugin& plugin) {
  if (plugin.settings.output.empty() || plugin.process != getpid()) return;
  if (OpscopeMonitorWriteReport(&plugin.monitor,
                                plugin.settings.output.c_str()) != kOpscopeOk)
    Complain(OpscopeLastError());
}

void WriteAllAtExit();

// Needs `plugins_mutex`.
std::list<Plugin>& AllPlugins() {
  static std::list<Plugin>* const plugins = [] {
    auto* created = new std::list<Plugin>();
    std::atexit(WriteAllAtExit);
    return created;
  }();
  return *plugins;
}

void WriteAllAtExit() {
  if (opscope::platform::Mutex::IsAnyHeldByThisThread()) return;
  opscope::c::Guarded([] {
    std::unique_lock lock(plugins_mutex);
    std::list<Plugin> copies = AllPlugins();
    lock.unlock();
    for (Plugin& plugin : copies) Write(plugin);
    return kOpscopeOk;
  });
}

// The app may change its folder before the report is written.
OpscopeStatus SetOutput(const std::string& path, Settings& settings) {
  const size_t name = path.rfind('/') + 1;
  const std::string folder = path.substr(0, name) + ".";
  std::array<char, PATH_MAX> resolved = {};
  if (name == path.size() || access((path + "/").c_str(), F_OK) == 0)
    return Invalid("output=" + path + ": give a file's name");
  if (!opscope::report::IsFreeForReport(path))
    return Invalid("output=" + path +
                   ": it would replace a file that is not a report");
  if (realpath(folder.c_str(), resolved.data()) == nullptr ||
      access(resolved.data(), W_OK) != 0)
    return Fail(kOpscopeIoError,
                "output=" + path + ": its folder is missing or not writable");
  settings.output = resolved.data() + ("/" + path.substr(name));
  return kOpscopeOk;
}

OpscopeStatus SetLevel(std::string_view name, Settings& settings) {
  constexpr std::array<std::string_view, 4> kNames = {"off", "inferences",
                                                      "nodes", "kernels"};
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (name == kNames[i])
      return OpscopeMonitorOptionsSetLevel(&settings.options,
                                           static_cast<OpscopeLevel>(i));
  }
  return Invalid("level must be off, inferences, nodes or kernels");
}

// -1, which no option takes, for anything but a whole number.
int32_t NumberIn(const std::string& text) {
  int32_t number = -1;
  const char* const end = text.data() + text.size();
  return std::from_chars(text.data(), end, number).ptr == end ? number : -1;
}

OpscopeStatus Set(const std::string& key, const std::string& value,
                  Settings& settings) {
  if (key == "output") return SetOutput(value, settings);
  if (key == "level") return SetLevel(value, settings);
  if (key == "warm_up")
    return OpscopeMonitorOptionsSetWarmUp(&settings.options, NumberIn(value));
  if (key == "expect")
    return OpscopeMonitorOptionsSetExpectedDelegate(&settings.options,
                                                    value.c_str());
  if (key == "kernels") {
    if (value != "sampled" && value != "always")
      return Invalid("kernels must be sampled or always");
    settings.options.kernel_budget =
        value == "always" ? 1 : OpscopeMonitorOptions().kernel_budget;
    return kOpscopeOk;
  }
  if (key != "name")
    return Invalid(
        "unknown option \"" + key.substr(0, 100) +
        "\"; the options are name, output, level, kernels, warm_up and expect");
  settings.name = value;
  return kOpscopeOk;
}

OpscopeStatus Start(Plugin& plugin, const std::list<Plugin>& others) {
  const Settings& settings = plugin.settings;
  for (const Plugin& other : others) {
    if (settings.output.empty() || other.settings.output != settings.output ||
        other.process != plugin.process)
      continue;
    if (other.settings.name != settings.name)
      return Invalid("output=" + settings.output +
                     " is in use under the name " + other.settings.name);
    plugin.monitor = other.monitor;
  }
  if (plugin.monitor.shared == nullptr) {
    const std::unique_ptr<OpscopeMonitor> created(
        OpscopeMonitorCreate(settings.name.c_str(), &settings.options));
    if (created == nullptr) return kOpscopeInvalidArgument;
    plugin.monitor = *created;
  }
  plugin.delegate = OpscopeDelegateCreate(&plugin.monitor, nullptr);
  return plugin.delegate != nullptr ? kOpscopeOk : kOpscopeOutOfMemory;
}

}  // namespace

TfLiteDelegate* tflite_plugin_create_delegate(
    const char* const* keys, const char* const* values, size_t count,
    void (*report_error)(const char*)) {
  TfLiteDelegate* delegate = nullptr;
  const OpscopeStatus status = opscope::c::Guarded([&] {
    std::list<Plugin> created(1);
    for (size_t i = 0; i < count; ++i) {
      if (keys == nullptr || values == nullptr || keys[i] == nullptr ||
          values[i] == nullptr)
        return Invalid("an option is null");
      if (const OpscopeStatus set =
              Set(keys[i], values[i], created.front().settings))
        return set;
    }
    const std::lock_guard lock(plugins_mutex);
    std::list<Plugin>& plugins = AllPlugins();
    if (const OpscopeStatus started = Start(created.front(), plugins))
      return started;
    delegate = created.front().delegate;
    plugins.splice(plugins.end(), created);
    return kOpscopeOk;
  });
  if (status != kOpscopeOk)
    (report_error != nullptr ? report_error : Complain)(OpscopeLastError());
  return delegate;
}

void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) {
  if (delegate == nullptr) return;
  std::list<Plugin> destroyed;
  {
    const std::lock_guard lock(plugins_mutex);
    std::list<Plugin>& plugins = AllPlugins();
    const auto found = std::find_if(
        plugins.begin(), plugins.end(),
        [&](const Plugin& plugin) { return plugin.delegate == delegate; });
    if (found == plugins.end()) return;
    destroyed.splice(destroyed.end(), plugins, found);
  }
  Write(destroyed.front());
  OpscopeDelegateDelete(delegate);
}
