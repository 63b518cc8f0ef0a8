// The least that an app does with a monitor. Tests and the benchmark look at
// what this links. usage: monitor_only REPORT

#include "opscope/c/opscope.h"

int main(int argc, char** argv) {
  OpscopeMonitor* monitor = OpscopeMonitorCreate("model", NULL);
  OpscopeInterpreterOptionsCreateWith(monitor, NULL, NULL, NULL, "", NULL);
  const OpscopeStatus status =
      OpscopeMonitorWriteReport(monitor, argc > 1 ? argv[1] : NULL);
  OpscopeMonitorDelete(monitor);
  return status;
}
