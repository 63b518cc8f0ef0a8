// Turns a report into OTLP requests. docs/telemetry-fields.md lists every
// field.

#ifndef OPSCOPE_CLIENT_OTLP_ENCODER_H_
#define OPSCOPE_CLIENT_OTLP_ENCODER_H_

#include <vector>

#include "opscope/client/otlp/wire.h"
#include "opscope/report/schema.h"

namespace opscope::client::otlp {

// The resource of a report: what it says of its device and launch, overridden
// by `attributes`.
Tags ResourceOf(const report::ReportT& report, const Tags& attributes);

// None if the report has no data. `attributes` override its window's resource,
// or ResourceOf if it has none.
std::vector<Request> Encode(const report::ReportT& report,
                            const Tags& attributes = {});

}  // namespace opscope::client::otlp

#endif  // OPSCOPE_CLIENT_OTLP_ENCODER_H_
