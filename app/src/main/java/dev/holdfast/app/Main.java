package dev.holdfast.app;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.app.cli.HoldfastCommand;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;

/** Starts the command line. */
public final class Main {
  private static final int SIGPIPE_STATUS = 128 + 13;

  private Main() {}

  public static void main(String[] arguments) {
    Logging.configure(System.getenv("HOLDFAST_LOG"));
    System.exit(
        HoldfastCommand.execute(
            new PrintWriter(new BufferedOutputStream(new StandardOutput()), false, UTF_8),
            new PrintWriter(System.err, true, UTF_8),
            arguments));
  }

  /** Ends quietly when its reader has gone, as under {@code | head}. The JVM ignores SIGPIPE. */
  private static final class StandardOutput extends FileOutputStream {
    StandardOutput() {
      super(FileDescriptor.out);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      try {
        super.write(bytes, offset, length);
      } catch (IOException e) {
        if ("Broken pipe".equals(e.getMessage())) {
          Runtime.getRuntime().halt(SIGPIPE_STATUS);
        }
        throw e;
      }
    }
  }
}
