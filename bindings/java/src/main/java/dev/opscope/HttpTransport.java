package dev.opscope;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.net.HttpRetryException;
import java.net.HttpURLConnection;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;

/** Sends through {@link HttpURLConnection}, with the platform's trust and proxies. */
public final class HttpTransport implements Transport {
  /** The client refuses a longer reply, so no more of it is read. */
  private static final int MAX_BODY_BYTES = 4 << 20;

  private static final int CHUNK_BYTES = 8192;
  private static final int POLL_MS = 20;
  private static final int DISCONNECT_WAIT_MS = 100;

  /** One request. The connection's calls cannot be interrupted, so it has a thread of its own. */
  private static final class Exchange {
    private final HttpURLConnection connection;
    private final byte[] body;
    private final BooleanSupplier isCancelled;
    private volatile boolean isAbandoned;

    Exchange(HttpURLConnection connection, byte[] body, BooleanSupplier isCancelled) {
      this.connection = connection;
      this.body = body;
      this.isCancelled = isCancelled;
    }

    Response run() throws IOException {
      try {
        checkWanted();
        connection.connect();
        checkWanted();
        OutputStream request = connection.getOutputStream();
        for (int at = 0; at < body.length; at += CHUNK_BYTES) {
          checkWanted();
          request.write(body, at, Math.min(CHUNK_BYTES, body.length - at));
        }
        checkWanted();
        request.close();
        return readReply();
      } catch (HttpRetryException wantsLogin) {
        return new Response(wantsLogin.responseCode(), null, null, null);
      } finally {
        connection.disconnect();
      }
    }

    /** Afterwards it sends nothing more, though its thread may still wait for a time-out. */
    void abandon() {
      isAbandoned = true;
      try {
        // This can wait behind a read, by when the request has been sent.
        startDaemon(connection::disconnect).join(DISCONNECT_WAIT_MS);
      } catch (InterruptedException interrupted) {
        Thread.currentThread().interrupt();
      }
    }

    private Response readReply() throws IOException {
      int status = connection.getResponseCode();
      ByteArrayOutputStream reply = new ByteArrayOutputStream();
      if (status / 100 == 2) {
        try (InputStream input = connection.getInputStream()) {
          byte[] chunk = new byte[CHUNK_BYTES];
          for (int size; reply.size() <= MAX_BODY_BYTES && (size = input.read(chunk)) >= 0; ) {
            checkWanted();
            reply.write(chunk, 0, size);
          }
        }
      }
      return new Response(
          status,
          connection.getContentType(),
          connection.getHeaderField("Retry-After"),
          reply.toByteArray());
    }

    void checkWanted() throws IOException {
      if (isAbandoned || isCancelled.getAsBoolean()) {
        throw new InterruptedIOException("the request was cancelled");
      }
    }
  }

  @Override
  public Response post(String url, Map<String, String> headers, byte[] body, int timeoutMs)
      throws IOException {
    return post(url, headers, body, timeoutMs, () -> false);
  }

  @Override
  public Response post(
      String url, Map<String, String> headers, byte[] body, int timeoutMs, BooleanSupplier isCancelled)
      throws IOException {
    long deadline = System.nanoTime() + timeoutMs * 1_000_000L;
    HttpURLConnection connection = (HttpURLConnection) URI.create(url).toURL().openConnection();
    connection.setInstanceFollowRedirects(false);
    connection.setConnectTimeout(timeoutMs);
    connection.setReadTimeout(timeoutMs);
    connection.setDoOutput(true);
    // Otherwise it keeps the body, and may send it later or twice.
    connection.setFixedLengthStreamingMode(body.length);
    headers.forEach(connection::setRequestProperty);
    Exchange exchange = new Exchange(connection, body, isCancelled);
    FutureTask<Response> reply = new FutureTask<>(exchange::run);
    startDaemon(reply);
    try {
      while (true) {
        try {
          return reply.get(POLL_MS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException notYet) {
          exchange.checkWanted();
          if (timeoutMs > 0 && System.nanoTime() - deadline > 0) {
            throw new SocketTimeoutException("the request took too long");
          }
        }
      }
    } catch (ExecutionException failed) {
      Throwable cause = failed.getCause();
      throw cause instanceof IOException ? (IOException) cause : new IOException(cause);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the request was interrupted");
    } finally {
      if (!reply.isDone()) exchange.abandon();
    }
  }

  private static Thread startDaemon(Runnable work) {
    Thread thread = new Thread(work, "opscope upload");
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
