package dev.holdfast.example;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Starts the support agent. */
@SpringBootApplication(proxyBeanMethods = false)
public final class SupportApplication {
  private SupportApplication() {}

  public static void main(String[] arguments) {
    SpringApplication.run(SupportApplication.class, arguments);
  }
}
