// Keeps the figures that one of a monitor's readers has not had yet.

#ifndef OPSCOPE_CLIENT_UNREAD_REPORTS_H_
#define OPSCOPE_CLIENT_UNREAD_REPORTS_H_

#include <array>

#include "opscope/monitor/readers.h"
#include "opscope/report/compressed.h"

namespace opscope::client {

class UnreadReports final : public monitor::UnreadStats {
 public:
  bool Read(monitor::Reader reader, bool reset, report::ReportT& report,
            const report::Deliver& deliver) override;

 private:
  // Indexed by Reader. Many apps never read, so they are compressed.
  std::array<report::Compressed, 2> waiting_;
};

}  // namespace opscope::client

#endif  // OPSCOPE_CLIENT_UNREAD_REPORTS_H_
