// Says what the runtime was doing if it aborts the command.

#ifndef OPSCOPE_CLI_ABORT_NOTE_H_
#define OPSCOPE_CLI_ABORT_NOTE_H_

namespace opscope::cli {

// While one lives, an abort prints `doing` and exits with the status of an
// error. `doing` must be a literal, such as "during an inference". They may
// nest, on one thread.
class AbortNote {
 public:
  explicit AbortNote(const char* doing);
  AbortNote(const AbortNote&) = delete;
  AbortNote& operator=(const AbortNote&) = delete;
  ~AbortNote();

  // From now on, an abort only stops its thread, so that another can write a
  // report and exit. That one has half a minute.
  static void LeaveExitToAnotherThread();
  static bool HasAborted();

  // For a process that is about to fork: its child's abort takes its course,
  // and LastDoing then tells of the child. That is null outside all notes.
  static void WatchChild();
  static const char* LastDoing();

 private:
  const char* const outer_;
};

}  // namespace opscope::cli

#endif  // OPSCOPE_CLI_ABORT_NOTE_H_
