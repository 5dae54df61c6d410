/**
 * Makes a Spring AI chat client durable. Needs {@code org.springframework.ai:spring-ai-client-chat}
 * 2.1, which is optional.
 */
@NullMarked
package dev.holdfast.session.springai;

import org.jspecify.annotations.NullMarked;
