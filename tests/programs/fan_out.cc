// Writes the reports of two pipelines that fan out, and prints its process id.

#include <unistd.h>

#include <cstdio>
#include <string>

#include "opscope/cc/pipeline.h"

int main() {
  for (const std::string name : {"front", "back"}) {
    opscope::Pipeline pipeline(name);
    const opscope::Stream images = pipeline.AddStream("images");
    for (const char* stage : {"source", "left", "right"}) {
      const opscope::ScopedWork work(pipeline.AddStage(stage), 1);
      stage[0] == 's' ? images.Emit(1) : images.Consume(1);
    }
    images.Queue(1, name.size());
    pipeline.WriteReport(name + ".opscope");
  }
  std::printf("%d", getpid());
}
