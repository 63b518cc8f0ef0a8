// Hands a monitor's or a pipeline's report to the app.

#ifndef OPSCOPE_C_REPORTS_H_
#define OPSCOPE_C_REPORTS_H_

#include <functional>

#include "opscope/c/opscope.h"
#include "opscope/report/schema.h"

namespace opscope::c {

// Calls its argument with the report, and returns the result. It is null for a
// null handle.
using Reporter = std::function<bool(const report::Deliver&)>;

OpscopeStatus WriteReport(const Reporter& reporter, const char* path);
OpscopeBuffer* CreateReport(const Reporter& reporter);

}  // namespace opscope::c

#endif  // OPSCOPE_C_REPORTS_H_
