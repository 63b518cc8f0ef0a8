#include "opscope/c/curl/transport.h"

#include <curl/curl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <new>
#include <string>

namespace {

// The type of libcurl's options.
using Long = long;  // NOLINT(google-runtime-int)

size_t OnBody(char* bytes, size_t, size_t size, void* response) {
  return OpscopeResponseAppendBody(static_cast<OpscopeResponse*>(response),
                                   bytes, size) != 0
             ? size
             : 0;
}

// The system would go on sending what a cancelled request has left with it.
int CloseSocket(void* response, curl_socket_t socket) {
  if (OpscopeResponseIsCancelled(static_cast<OpscopeResponse*>(response)) !=
      0) {
    const linger drop_at_once = {1, 0};
    setsockopt(socket, SOL_SOCKET, SO_LINGER, &drop_at_once,
               sizeof(drop_at_once));
  }
  return close(socket);
}

// Held while libcurl works, but not while it waits. The TLS library has locks
// of its own, which a child of `fork` would find taken for ever.
pthread_mutex_t work_mutex = PTHREAD_MUTEX_INITIALIZER;
// A crash handler may fork in the middle of that work.
thread_local int work_depth = 0;

void BeginWork() {
  if (work_depth++ == 0) pthread_mutex_lock(&work_mutex);
}

void EndWork() {
  if (--work_depth == 0) pthread_mutex_unlock(&work_mutex);
}

// Before the app's globals, and so before any client. The TLS library registers
// its exit handler here, which must run after the client has stopped.
__attribute__((constructor(101))) void InitialiseCurl() {
  curl_global_init(CURL_GLOBAL_DEFAULT);
  pthread_atfork(BeginWork, EndWork, EndWork);
}

// As curl_easy_perform, which would look for a cancellation once a second, and
// not between connecting and sending.
CURLcode Perform(CURL* curl, const OpscopeResponse* response) {
  constexpr int kPollMs = 20;
  const std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi(curl_multi_init(),
                                                            curl_multi_cleanup);
  if (multi == nullptr || curl_multi_add_handle(multi.get(), curl) != CURLM_OK)
    return CURLE_OUT_OF_MEMORY;
  int running = 1;
  while (OpscopeResponseIsCancelled(response) == 0 &&
         curl_multi_perform(multi.get(), &running) == CURLM_OK && running > 0) {
    EndWork();
    curl_multi_poll(multi.get(), nullptr, 0, kPollMs, nullptr);
    BeginWork();
  }
  int unread = 0;
  const CURLMsg* done = curl_multi_info_read(multi.get(), &unread);
  const CURLcode code =
      done != nullptr ? done->data.result : CURLE_ABORTED_BY_CALLBACK;
  curl_multi_remove_handle(multi.get(), curl);
  return code;
}

void Post(const OpscopeRequest& request, OpscopeResponse* response) {
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(),
                                                      curl_easy_cleanup);
  // Without this, a large body would wait for the server's go-ahead.
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, "Expect:"), curl_slist_free_all);
  if (handle == nullptr || headers == nullptr) throw std::bad_alloc();
  for (size_t i = 0; i < request.header_count; ++i) {
    const std::string value = request.headers[2 * i + 1];
    const std::string line =
        request.headers[2 * i] + (value.empty() ? ";" : ": " + value);
    if (curl_slist_append(headers.get(), line.c_str()) == nullptr)
      throw std::bad_alloc();
  }

  CURL* curl = handle.get();
  std::array<char, CURL_ERROR_SIZE> error = {};
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error.data());
  curl_easy_setopt(curl, CURLOPT_URL, request.url);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
                   static_cast<curl_off_t>(request.body_size));
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, Long{request.timeout_ms});
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, Long{1});
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, OnBody);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, response);
  curl_easy_setopt(curl, CURLOPT_CLOSESOCKETFUNCTION, CloseSocket);
  curl_easy_setopt(curl, CURLOPT_CLOSESOCKETDATA, response);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
  // Leaves a slow lookup of the host's name to end by itself.
  curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, Long{1});
#endif
  if (request.certificate != nullptr) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, request.certificate);
    curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  }
  curl_easy_setopt(curl, CURLOPT_SSLCERT, request.client_certificate);
  curl_easy_setopt(curl, CURLOPT_SSLKEY, request.client_key);
  if (const CURLcode code = Perform(curl, response); code != CURLE_OK) {
    return OpscopeResponseSetError(
        response, error[0] != '\0' ? error.data() : curl_easy_strerror(code));
  }

  Long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  OpscopeResponseSetStatus(response, static_cast<int32_t>(status));
  for (const char* name : {"Content-Type", "Retry-After"}) {
    curl_header* header = nullptr;
    if (curl_easy_header(curl, name, 0, CURLH_HEADER, -1, &header) ==
        CURLHE_OK) {
      OpscopeResponseAddHeader(response, name, header->value);
    }
  }
}

}  // namespace

void OpscopeCurlTransport(void* /*data*/, const OpscopeRequest* request,
                          OpscopeResponse* response) {
  BeginWork();
  try {
    if (request != nullptr) Post(*request, response);
  } catch (const std::bad_alloc&) {
    OpscopeResponseSetError(response, "out of memory");
  }
  EndWork();
}
