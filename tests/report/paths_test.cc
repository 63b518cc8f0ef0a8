#include "opscope/report/paths.h"

#include <gtest/gtest.h>

namespace opscope::report {
namespace {

TEST(Paths, OnlyTheLastPartOfANameStays) {
  for (const char* name :
       {"m.tflite", "/home/ann/m.tflite", "users/ann/m.tflite", "./m.tflite",
        "~ann/m.tflite", "~/ann/m.tflite/", R"(C:\Users\ann\m.tflite)",
        R"(\\server\ann/m.tflite)", "file:///storage/ann/m.tflite",
        "file:m.tflite", "content://app/document/primary%3Aann%2Fm.tflite",
        "https://ann:word@example.org/m.tflite?token=a/b#c"}) {
    EXPECT_EQ(LastPartOf(name), "m.tflite") << name;
  }
  EXPECT_EQ(LastPartOf("faces: v2 #3?"), "faces: v2 #3?");
}

TEST(Paths, LeaveAMessage) {
  const std::pair<const char*, const char*> cases[] = {
      {"Could not open '/data/user/0/app/m.tflite'.",
       "Could not open '<path>'."},
      {"Could not open '/Users/Ann Lee/My very own old cache'.",
       "Could not open '<path>'."},
      {"cannot write /Users/Ann B Lee/cache.bin: full",
       "cannot write <path>: full"},
      {"no /sdcard/Ann's model.tflite here", "no <path> here"},
      {R"(in C:\Program Files (x86)\ann\m.dll, twice)", "in <path>, twice"},
      {"dir=/data/ann, token=x", "dir=<path>, token=x"},
      {"from ~/ann to ../bob", "from <path> to <path>"},
      {"cache:/data/ann failed", "<path> failed"},
      {"see file:///ann/m and content://app/ann", "see <path> and <path>"},
      {"ann/m.tflite or users/ann/cache", "<path> or <path>"},
      {"/home/ann/tensorflow/lite/kernels/conv.cc:354 a != b (3 != 4)",
       "conv.cc:354 a != b (3 != 4)"},
  };
  for (const auto& [message, clean] : cases)
    EXPECT_EQ(WithoutPaths(message), clean);
}

TEST(Paths, AreNotEveryWordWithASlash) {
  for (const char* message :
       {"", "needs fp16/int8.", "only fp32/fp16/int8, NHWC/NCHW/CHW", "a / b",
        "n/a", "3/4 done at 1.5/2.5 GB/s", "read/write and/or I/O..."}) {
    EXPECT_EQ(WithoutPaths(message), message);
  }
}

}  // namespace
}  // namespace opscope::report
