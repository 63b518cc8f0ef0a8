package dev.opscope;

import java.io.IOException;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** The app's HTTP stack. It gets one request at a time, and must not call its client. */
public interface Transport {
  /** What the client needs of a reply. Either header may be null. */
  final class Response {
    final int status;
    final String contentType;
    final String retryAfter;
    final byte[] body;

    public Response(int status, String contentType, String retryAfter, byte[] body) {
      this.status = status;
      this.contentType = contentType;
      this.retryAfter = retryAfter;
      this.body = body != null ? body : new byte[0];
    }
  }

  /** Follows no redirect. The timeout is for the whole request; 0 is no limit. */
  Response post(String url, Map<String, String> headers, byte[] body, int timeoutMs)
      throws IOException;

  /**
   * What the client calls. Closing the client waits for it, so override it if you can give up early:
   * {@code isCancelled} turns true once consent is gone or the client is closing. Any thread may ask.
   */
  default Response post(
      String url, Map<String, String> headers, byte[] body, int timeoutMs, BooleanSupplier isCancelled)
      throws IOException {
    return post(url, headers, body, timeoutMs);
  }
}
