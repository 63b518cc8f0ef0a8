// What the JNI functions share. Handles cross as longs, and text as UTF-8 bytes
// that end in a zero, since JNI's own strings are not UTF-8.

#ifndef OPSCOPE_BINDINGS_JAVA_JNI_BRIDGE_H_
#define OPSCOPE_BINDINGS_JAVA_JNI_BRIDGE_H_

#include <jni.h>

#include <cstring>

#include "opscope/c/opscope.h"

// Starts the definition of a static native method.
#define OPSCOPE_JNI(result, owner, method, ...)                    \
  extern "C" JNIEXPORT result Java_dev_opscope_##owner##_##method( \
      [[maybe_unused]] JNIEnv* env, jclass, __VA_ARGS__)

namespace opscope::jni {

template <typename T>
T* From(jlong handle) {
  return reinterpret_cast<T*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

inline jlong ToHandle(const void* pointer) {
  return reinterpret_cast<jlong>(pointer);
}

// Borrows an array, which may be null.
class Text {
 public:
  Text(JNIEnv* env, jbyteArray array)
      : env_(env),
        array_(array),
        bytes_(array != nullptr ? env->GetByteArrayElements(array, nullptr)
                                : nullptr) {}
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;
  ~Text() {
    if (bytes_ != nullptr)
      env_->ReleaseByteArrayElements(array_, bytes_, JNI_ABORT);
  }

  const char* get() const { return reinterpret_cast<const char*>(bytes_); }

 private:
  JNIEnv* const env_;
  const jbyteArray array_;
  jbyte* const bytes_;
};

// Calls an option's setter with what Native.optional made, unless that is null.
template <typename Options, typename Value>
OpscopeStatus SetIfGiven(JNIEnv* env, OpscopeStatus (*set)(Options*, Value),
                         Options* options, jdoubleArray given) {
  if (given == nullptr) return kOpscopeOk;
  jdouble value = 0;
  env->GetDoubleArrayRegion(given, 0, 1, &value);
  return set(options, static_cast<Value>(value));
}

// Null if an exception is pending, or becomes so.
inline jbyteArray ToBytes(JNIEnv* env, const void* data, size_t size) {
  jbyteArray array = env->ExceptionCheck()
                         ? nullptr
                         : env->NewByteArray(static_cast<jsize>(size));
  if (array != nullptr)
    env->SetByteArrayRegion(array, 0, static_cast<jsize>(size),
                            static_cast<const jbyte*>(data));
  return array;
}

inline jbyteArray ToBytes(JNIEnv* env, const char* text) {
  return ToBytes(env, text, std::strlen(text));
}

}  // namespace opscope::jni

#endif  // OPSCOPE_BINDINGS_JAVA_JNI_BRIDGE_H_
