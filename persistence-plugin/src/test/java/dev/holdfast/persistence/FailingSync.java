package dev.holdfast.persistence;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.h2.store.fs.FileBaseDefault;
import org.h2.store.fs.FilePathWrapper;

/** An H2 file system, "failsync:", whose syncs fail on demand. */
public final class FailingSync extends FilePathWrapper {
  static final AtomicBoolean FAILING = new AtomicBoolean();
  static final AtomicInteger REFUSED = new AtomicInteger();

  @Override
  public String getScheme() {
    return "failsync";
  }

  @Override
  public FileChannel open(String mode) throws IOException {
    FileChannel file = getBase().open(mode);
    return new FileBaseDefault() {
      @Override
      public synchronized int read(ByteBuffer into, long at) throws IOException {
        return file.read(into, at);
      }

      @Override
      public synchronized int write(ByteBuffer from, long at) throws IOException {
        return file.write(from, at);
      }

      @Override
      public long size() throws IOException {
        return file.size();
      }

      @Override
      protected void implTruncate(long size) throws IOException {
        file.truncate(size);
      }

      @Override
      public FileLock tryLock(long at, long size, boolean shared) throws IOException {
        return file.tryLock(at, size, shared);
      }

      @Override
      protected void implCloseChannel() throws IOException {
        file.close();
      }

      @Override
      public void force(boolean metaData) throws IOException {
        if (FAILING.get()) {
          REFUSED.incrementAndGet();
          throw new IOException("Input/output error");
        }
        file.force(metaData);
      }
    };
  }
}
