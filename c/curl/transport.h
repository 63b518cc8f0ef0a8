// A transport on libcurl, in a library of its own: link opscope::curl.

#ifndef OPSCOPE_C_CURL_TRANSPORT_H_
#define OPSCOPE_C_CURL_TRANSPORT_H_

#include "opscope/c/client.h"

#ifdef __cplusplus
extern "C" {
#endif

// An OpscopeTransport; `data` is not used. It always verifies TLS, and follows
// the usual proxy variables. Linking it initialises libcurl as the program
// starts, and nothing cleans that up.
void OpscopeCurlTransport(void* data, const OpscopeRequest* request,
                          OpscopeResponse* response);

#ifdef __cplusplus
}  // extern "C"
#endif

#endif  // OPSCOPE_C_CURL_TRANSPORT_H_
