package dev.holdfast.plain;

import dev.holdfast.example.Payments;
import dev.holdfast.example.ScriptedModel;
import dev.holdfast.spring.HoldfastAutoConfiguration;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Import;

/** The same agent without Holdfast. */
@SpringBootApplication(proxyBeanMethods = false, exclude = HoldfastAutoConfiguration.class)
@Import({Payments.class, ScriptedModel.class})
public final class PlainApplication {
  private PlainApplication() {}

  public static void main(String[] arguments) {
    SpringApplication.run(PlainApplication.class, arguments);
  }
}
