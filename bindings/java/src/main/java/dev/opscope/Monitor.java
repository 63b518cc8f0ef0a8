package dev.opscope;

import java.io.File;
import java.io.IOException;
import org.tensorflow.lite.Delegate;
import org.tensorflow.lite.TensorFlowLite;

/**
 * One model's telemetry. Add it to {@code Interpreter.Options} before other delegates; any number
 * of interpreters may share it.
 *
 * <p>It is thread-safe, but do not close it while one of its interpreters runs or a mark is being
 * made. A bad argument throws {@link IllegalArgumentException}. Once it is closed, its interpreters
 * go on unmonitored, marks do nothing, and other methods throw {@link IllegalStateException}.
 */
public final class Monitor implements Delegate, AutoCloseable {
  /** Each level includes those before it. */
  public enum Level { OFF, INFERENCES, NODES, KERNELS }

  public enum ThermalState { UNKNOWN, NORMAL, LIGHT, MODERATE, SEVERE }

  /** They mean what the C API's monitor options do. */
  public static final class Options {
    private Integer level;
    private Integer warmUp;
    private Double kernelBudget;
    private long memoryBudget;
    private String expectedDelegate;
    private String modelVersion;
    private Client client;

    public Options setLevel(Level level) {
      this.level = level.ordinal();
      return this;
    }

    public Options setWarmUp(int inferences) {
      warmUp = inferences;
      return this;
    }

    public Options setKernelBudget(double share) {
      kernelBudget = share;
      return this;
    }

    public Options setMemoryBudget(long bytes) {
      memoryBudget = bytes;
      return this;
    }

    /** "gpu", "npu", or a part of a delegate's name. */
    public Options setExpectedDelegate(String delegate) {
      expectedDelegate = delegate;
      return this;
    }

    public Options setModelVersion(String version) {
      modelVersion = version;
      return this;
    }

    public Options setClient(Client client) {
      this.client = client;
      return this;
    }
  }

  static {
    Native.load();
  }

  private volatile long handle;
  private long delegate;
  private final Scope endOfCall = () -> endCall(handle);

  public Monitor(String name) {
    this(name, new Options());
  }

  public Monitor(String name, Options options) {
    byte[] text = Native.encode(name);
    byte[] expected = Native.encode(options.expectedDelegate);
    byte[] version = Native.encode(options.modelVersion);
    handle =
        Client.createWith(
            options.client,
            client ->
                create(
                    text, Native.optional(options.level), Native.optional(options.warmUp),
                    Native.optional(options.kernelBudget), options.memoryBudget, expected,
                    version, client));
  }

  /** For the interpreter's use. */
  @Override
  public synchronized long getNativeHandle() {
    if (delegate == 0) {
      byte[] version = Native.encode(TensorFlowLite.runtimeVersion());
      delegate = Native.created(createDelegate(Native.open(handle), version));
    }
    return delegate;
  }

  /** Optional, around {@code run}: times the whole call, with its copies. */
  public Scope call() {
    return call(null);
  }

  /** The same around {@code runSignature}. It gives the report the signature's name. */
  public Scope call(String signature) {
    beginCall(handle, Native.encode(signature));
    return endOfCall;
  }

  /** Optional, around the interpreter's constructor: times it, and lets a client see a crash. */
  public Scope creation() {
    markCreation(handle, true);
    return () -> markCreation(handle, false);
  }

  public synchronized void setLevel(Level level) {
    Native.check(changeLevel(Native.open(handle), level.ordinal()));
  }

  /** Splits later latencies; null removes the tag. False past the limit on tags. */
  public synchronized boolean setTag(String key, String value) {
    int status = changeTag(Native.open(handle), Native.encode(key), Native.encode(value));
    if (status == Native.INVALID_ARGUMENT) Native.check(status);
    return status == Native.OK;
  }

  public synchronized void setThermalState(ThermalState state) {
    Native.check(changeThermalState(Native.open(handle), state.ordinal()));
  }

  /** Whether a delegate was expected, and no node of the newest interpreter runs on it. */
  public synchronized boolean isFallback() {
    return hasFallenBack(Native.open(handle));
  }

  public void writeReport(File file) throws IOException {
    writeReport(file, false);
  }

  public synchronized void writeReport(File file, boolean reset) throws IOException {
    Native.checkIo(write(Native.open(handle), Native.encode(file.getPath()), reset));
  }

  @Override
  public synchronized void close() {
    long closing = handle;
    handle = 0;
    delete(closing, delegate);
    delegate = 0;
  }

  /** Valid while this object's lock is held. */
  long handle() {
    return Native.open(handle);
  }

  private static native long create(
      byte[] name, double[] level, double[] warmUp, double[] kernelBudget, long memoryBudget,
      byte[] expected, byte[] version, long client);

  private static native long createDelegate(long monitor, byte[] version);

  private static native void delete(long monitor, long delegate);

  private static native void beginCall(long monitor, byte[] signature);

  private static native void endCall(long monitor);

  private static native void markCreation(long monitor, boolean begins);

  private static native int changeLevel(long monitor, int level);

  private static native int changeTag(long monitor, byte[] key, byte[] value);

  private static native int changeThermalState(long monitor, int state);

  private static native boolean hasFallenBack(long monitor);

  private static native int write(long monitor, byte[] path, boolean reset);
}
