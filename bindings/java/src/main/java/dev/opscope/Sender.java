package dev.opscope;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * Hands a client's requests to its transport. When the virtual machine shuts down, it cancels the
 * request in flight and waits for it, unless one of the app's shutdown hooks is flushing.
 */
final class Sender {
  /** A transport may keep it past its request, whose response is then gone. */
  private final class Cancellation implements BooleanSupplier {
    private long response;

    Cancellation(long response) {
      this.response = response;
    }

    @Override
    public synchronized boolean getAsBoolean() {
      return response == 0 || isCancelled(response) || (isExiting && lateFlushes.get() == 0);
    }

    synchronized void end() {
      response = 0;
    }
  }

  private final Transport transport;
  private final Thread hook = new Thread(this::stopForExit, "opscope exit");
  private final AtomicInteger lateFlushes = new AtomicInteger();
  private volatile boolean isExiting;

  Sender(Transport transport) {
    this.transport = transport;
  }

  void watchForExit() {
    try {
      Runtime.getRuntime().addShutdownHook(hook);
    } catch (IllegalStateException shuttingDown) {
      isExiting = true;
    }
  }

  void stopWatching() {
    tryRemoveHook(hook);
  }

  long flush(LongSupplier upload) {
    if (tryRemoveHook(Thread.currentThread())) return upload.getAsLong();
    lateFlushes.incrementAndGet();
    try {
      return upload.getAsLong();
    } finally {
      lateFlushes.decrementAndGet();
    }
  }

  /** What the library calls. */
  synchronized void send(byte[] url, byte[][] pairs, byte[] body, int timeoutMs, long response) {
    Map<String, String> headers = new LinkedHashMap<>();
    for (int i = 0; i < pairs.length; i += 2) {
      headers.put(Native.decode(pairs[i]), Native.decode(pairs[i + 1]));
    }
    Cancellation cancellation = new Cancellation(response);
    try {
      if (cancellation.getAsBoolean()) throw new IOException("the request was cancelled");
      Transport.Response reply =
          transport.post(Native.decode(url), headers, body, timeoutMs, cancellation);
      answer(
          response, reply.status, Native.encode(reply.contentType),
          Native.encode(reply.retryAfter), reply.body);
    } catch (IOException | RuntimeException error) {
      fail(response, Native.encode(error.toString()));
    } finally {
      cancellation.end();
    }
  }

  private void stopForExit() {
    isExiting = true;
    synchronized (this) {
      // Getting the lock means that the request in flight has ended.
    }
  }

  /** False once the virtual machine is shutting down, which nothing else tells. */
  private static boolean tryRemoveHook(Thread thread) {
    try {
      Runtime.getRuntime().removeShutdownHook(thread);
      return true;
    } catch (IllegalStateException shuttingDown) {
      return false;
    }
  }

  private static native boolean isCancelled(long response);

  private static native void answer(
      long response, int status, byte[] contentType, byte[] retryAfter, byte[] body);

  private static native void fail(long response, byte[] message);
}
